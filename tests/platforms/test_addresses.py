"""Where a key may go. These decide from the text alone, and open no connection."""

import pytest

from misstep import MisstepError
from misstep.platforms.coval.api import COVAL


@pytest.mark.parametrize(
    ("given", "root"),
    [
        ("https://coval.example", "https://coval.example/v1"),
        ("https://coval.example/api/v1/", "https://coval.example/api/v1"),
        ("http://localhost:8000", "http://localhost:8000/v1"),
        ("http://[::1]:8000/v1", "http://[::1]:8000/v1"),
    ],
)
def test_an_address_may_be_given_with_or_without_its_version(given, root):
    assert COVAL.url(given) == root


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ("http://coval.example", "unencrypted"),
        ("http://localhost.example", "unencrypted"),
        ("https://ana:hunter2@coval.example", "no password"),
        ("https://coval.example?key=hunter2", "no password"),
        ("coval.example", "an address such as"),
        ("", "an address such as"),
    ],
)
def test_an_unsafe_address_is_refused_and_not_repeated(given, why):
    with pytest.raises(MisstepError, match=why) as refusal:
        COVAL.url(given)
    assert "hunter2" not in str(refusal.value)
