import pytest

from tests.llm.server import Server


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("misstep.llm.dispatch._FIRST_WAIT", 0.001)
    with Server() as started:
        yield started
