import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from misstep import MisstepError, convert
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.scanning.examining import assess
from tests.formats.samples import read_all, reads_back_unchanged
from tests.formats.story import ANSWER, AS_MESSAGES, AS_SPANS, ASKED, CALLS, LOAN

EVERY_FORMAT = AS_MESSAGES | AS_SPANS


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_one_conversation_gives_the_same_calls_results_and_findings_in_every_format(save, name):
    (trace,), problems = read_all(save(*EVERY_FORMAT[name]))
    facts, found = Facts(trace, Settings()), assess(trace, Settings())
    assert problems == []
    assert [request.text for request in facts.requests.values()] == [ASKED]
    assert [(c.name, c.arguments, c.result.text, c.failed) for c in facts.calls] == [
        (n, LOAN, text, failed) for _, n, text, failed in CALLS
    ]
    assert [(f.kind, f.quote) for f in found.findings] == [
        ("failed_write", CALLS[1][2]),
        ("claimed_over_failed_write", ANSWER),
    ]
    assert reads_back_unchanged([trace])


@given(st.sampled_from(sorted(AS_SPANS)), st.randoms(use_true_random=False), st.integers(0, 4))
@settings(max_examples=150)
def test_spans_in_any_order_and_any_number_of_times_give_one_trace(name, random, copies):
    records = [*AS_SPANS[name], *random.choices(AS_SPANS[name], k=copies)]
    random.shuffle(records)
    (trace,), (expected,) = convert(records), convert(AS_SPANS[name])
    assert replace(trace, source=None) == replace(expected, source=None)


ODD_VALUES = st.sampled_from(
    [None, True, 0, -1.5, 10**30, "", "x", "{", "[{}]", [], [None], [[]], {}, {"type": 1}, [{"role": 2}]]
)


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def mutated(records, changes):
    records = json.loads(json.dumps(records))
    for where, which, value in changes:
        found = list(containers(records))[1:] or [records]
        target = found[where % len(found)]
        target[list(target)[which % len(target)] if isinstance(target, dict) else which % len(target)] = json.loads(
            json.dumps(value)
        )
    return records


CHANGES = st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 40), ODD_VALUES), min_size=1, max_size=3)


def assert_read_or_refused(source):
    try:
        traces, _ = read_all(source)
    except MisstepError as error:
        assert "could be read" in str(error)
    else:
        assert [gap for trace in traces for gap in assess(trace, Settings()).not_assessed if "raised" in gap.what] == []


@given(st.sampled_from(sorted(EVERY_FORMAT)), CHANGES)
@settings(max_examples=800)
def test_mutated_records_are_read_or_refused_and_never_crash(name, changes):
    assert_read_or_refused(mutated(EVERY_FORMAT[name], changes))


@given(st.sampled_from(sorted(EVERY_FORMAT)), st.integers(0, 10**6), st.integers(0, 50), st.binary(max_size=8))
@settings(max_examples=200)
def test_mutated_bytes_are_read_or_refused_and_never_crash(home, name, start, length, filling):
    data = bytearray(json.dumps(EVERY_FORMAT[name], indent=start % 2 or None).encode())
    data[start % len(data) : start % len(data) + length] = filling
    (home / "damaged").write_bytes(data)
    assert_read_or_refused("damaged")


def records_in(file):
    try:
        text = file.read_text(encoding="utf-8")
        return (
            [json.loads(line) for line in text.split("\n") if line] if file.suffix == ".jsonl" else [json.loads(text)]
        )
    except ValueError:
        return []


def test_mutated_public_samples_are_read_or_refused_and_never_crash(shared):
    files = [file for file in sorted((shared / "formats").glob("*/*.json*")) if file.stat().st_size < 60_000]
    samples = [records for file in files if (records := records_in(file))]
    assert len(samples) > 30

    @given(st.sampled_from(range(len(samples))), CHANGES)
    @settings(max_examples=300)
    def mutate(which, changes):
        assert_read_or_refused(mutated(samples[which], changes))

    mutate()
