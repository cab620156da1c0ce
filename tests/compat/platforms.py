"""Coval and Braintrust on loopback, without the published schemas that tests/platforms holds them to."""

import os
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

from tests.platforms.braintrust import Braintrust
from tests.platforms.coval import WORKSPACE, Coval
from tests.platforms.server import KEY

_UNCHECKED = SimpleNamespace(check=lambda _pointer, value: value)


@contextmanager
def fake_platforms():
    with Coval(_UNCHECKED) as coval, Braintrust(_UNCHECKED) as braintrust:
        addresses = {"COVAL_API_URL": coval.url, "BRAINTRUST_API_URL": braintrust.url}
        keys = {"COVAL_API_KEY": KEY, "BRAINTRUST_API_KEY": KEY, "COVAL_WORKSPACE_ID": WORKSPACE}
        with mock.patch.dict(os.environ, addresses | keys):
            yield coval, braintrust
