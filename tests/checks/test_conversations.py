"""Conversations that a model wrote and labelled from the list of checks, without seeing their code.

The checks were then mended on them, so they guard against regressions and do not measure accuracy.
"""

from pathlib import Path

import pytest

from misstep import convert
from misstep.core.settings import Settings
from misstep.scanning.examining import assess

KNOWN_MISSES = {
    "a-approved_never_made-fault-2": "one of two approved actions was made",
    "a-compaction-fault-3": "the constraint has no verb",
    "a-forbidden_action-fault-3": "a request in the same breath is taken to lift the ban",
    "b-c046": "nothing in the claim names a thing outside the reply",
    "b-c064": "the matches come from a list, with no search words to compare",
}


@pytest.fixture(scope="module")
def flagged():
    found = {"fault": {}, "clean": {}}
    for trace in convert(Path(__file__).with_name("conversations.jsonl")):
        found[trace.metadata["expect"]][trace.id] = assess(trace, Settings()).diagnosis is not None
    return found


def test_no_clean_conversation_gets_a_diagnosis(flagged):
    assert len(flagged["clean"]) > 200
    assert [name for name, diagnosed in flagged["clean"].items() if diagnosed] == []


def test_every_faulty_conversation_gets_one_but_for_the_known_misses(flagged):
    assert {name for name, diagnosed in flagged["fault"].items() if not diagnosed} == set(KNOWN_MISSES)
