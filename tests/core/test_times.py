import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep.core.times import day_orders, read_stamp


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-01-13T14:30:00Z",
        "2026-01-13 15:30:00+01:00",
        "2026-01-13 14:30:00 UTC",
        "2026-01-13 14:30:00 +0000 UTC",
        "2026-01-13T15:30:00+01:00[Europe/Paris]",
        "2026/1/13 14:30",
        "13/01/2026 14:30",
        "13.01.2026, 14:30:00",
        "1/13/26 2:30\u202fPM",
        "13-Jan-26 14:30",
        "January 13th, 2026 at 9:30 am EST",
        "Tue, 13 Jan 2026 14:30:00 GMT",
        "Tue Jan 13 2026 15:30:00 GMT+0100 (Central European Standard Time)",
        "13/Jan/2026:14:30:00 +0000",
        "2026年1月13日 14:30",
        "20260113143000",
        "1768314600",
        " 1768314600000 ",
        "1768314600,0",
        1768314600 * 10**9,
    ],
)
def test_common_spellings_are_one_moment(spelling):
    assert read_stamp(spelling) == "2026-01-13T14:30:00.000Z"


@pytest.mark.parametrize(
    "value", ["12.5", "3600", 12, "2026", "14:30", "2:30 PM", "March", "Jan 13", "Monday", "", "soon", True, "46035"]
)
def test_what_is_not_a_whole_date_is_not_read(value):
    assert read_stamp(value) is None


def test_an_ambiguous_date_is_read_only_when_told_how():
    assert day_orders("01/02/2026") == {True, False}
    assert read_stamp("01/02/2026") is None
    assert read_stamp("01/02/2026", day_first=True).startswith("2026-02-01")
    assert read_stamp("01/02/2026", day_first=False).startswith("2026-01-02")
    assert read_stamp("2026/01/02", day_first=True).startswith("2026-01-02")
    assert read_stamp("02/02/2026").startswith("2026-02-02")


def test_a_spreadsheets_day_number_is_read_on_request():
    assert read_stamp("46035.604166667", serial=True) == "2026-01-13T14:30:00.000Z"
    assert read_stamp("95.5", serial=True) is None


@given(st.text("0123456789:/.-+ ,TZeJanPM", max_size=30) | st.floats() | st.integers())
def test_nothing_raises_and_a_stamp_reads_back(value):
    time = read_stamp(value, serial=True)
    assert time is None or read_stamp(time) == time
