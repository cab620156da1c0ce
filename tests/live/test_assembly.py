import json
import random
from itertools import permutations

import pytest
from opentelemetry.trace import SpanKind

from misstep import convert
from misstep.core.scope import Scope
from misstep.live import assembly
from misstep.live.inbox import Inbox
from misstep.scanning.examiner import Examiner
from tests.builder import false_refund, good_refund, run, say, use, user
from tests.formats.story import gen_ai, otlp_of
from tests.live.traffic import id_of, lone_calls_of, recorded, spans_of

MODE = "success-claimed-after-issue_refund-failed"
LONGER = run(user("Where is A-1?"), use("find", {"n": 1}, id="A-1"), say("Here."), user("Thanks!"), say("Welcome."))


def stored(live_store):
    return [live_store.held.trace(key) for key in live_store.held.keys(Scope())]


def words(trace):
    return [message.content for message in trace.messages]


def test_a_trace_is_read_once_its_root_has_ended_and_it_is_quiet(live_store):
    live, (*inner, root) = live_store(), spans_of(false_refund())
    live.receive(inner[:-1])
    live.wait(30)
    live.receive([root])
    live.wait(1.5)
    live.receive(inner[-1:])
    live.wait(1.5)
    assert stored(live) == []
    live.receive(inner[-1:])  # A second copy is no news.
    live.wait(0.6)
    assert [len(trace.messages) for trace in stored(live)] == [4]


def test_one_whose_root_never_comes_is_read_after_a_minute_and_not_blamed_for_its_end(live_store, rows):
    live = live_store()
    live.receive(spans_of(good_refund())[:2])
    live.wait(59)
    assert stored(live) == []
    live.wait(2)
    assert [trace.open for trace in stored(live)] == [True]
    assert rows("traces")[0]["diagnosis"] is None


def test_a_late_span_changes_the_run_and_adds_no_other(live_store, rows):
    live, (ask, tool, answer, root) = live_store(), spans_of(false_refund())
    live.receive([ask, tool, root])
    live.wait()
    assert rows("traces")[0]["diagnosis"]["cause"] != MODE
    live.receive([answer])
    live.wait()
    assert [run["diagnosis"]["cause"] for run in rows("traces")] == [MODE]


@pytest.mark.parametrize("seed", range(4))
def test_spans_in_any_order_and_twice_give_the_run_that_a_file_gives(live_store, seed):
    chance, live, requests = random.Random(seed), live_store(), otlp_of(gen_ai)
    for request in chance.sample(requests * 2, len(requests) * 2):
        live.take(json.dumps(request, indent=chance.choice([None, 1])).encode(), "traces", "json")
        live.wait(chance.choice([0, 3, 70]))
    live.wait(70)
    ((from_file,), (arrived,)) = convert(requests), stored(live)
    from_file.source = arrived.source
    assert arrived == from_file


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("pause", [0, 3])
def test_model_calls_that_are_traces_of_their_own_make_one_run(live_store, order, pause):
    live, calls = live_store(), lone_calls_of(LONGER)
    for index in order:
        live.receive([calls[index]])
        live.wait(pause)
    live.wait()
    assert list(map(words, stored(live))) == [[message["content"] for message in LONGER["messages"]]]


def test_two_conversations_with_the_same_words_stay_two(live_store):
    live = live_store()
    for pair in zip(lone_calls_of(LONGER), lone_calls_of(LONGER), strict=True):
        live.receive(pair)
        live.wait()
    assert [len(trace.messages) for trace in stored(live)] == [6, 6]


def test_turns_of_a_session_are_joined_on_request(live_store):
    live = live_store(join_sessions=True)
    for text in ("One?", "Two?"):
        live.receive(spans_of(run(user(text), say(f"Not {text}")), session="s1"))
        live.wait()
    assert [(trace.id, words(trace)) for trace in stored(live)] == [("s1", ["One?", "Not One?", "Two?", "Not Two?"])]


def test_messages_that_come_as_log_records_are_part_of_the_run(live_store):
    live = live_store()
    (call,) = recorded(lambda tracer: tracer.start_span("chat", attributes={"gen_ai.operation.name": "chat"}).end())
    place = {"traceId": id_of([call]), "spanId": f"{call.context.span_id:016x}"}
    records = [
        place | {"eventName": "gen_ai.user.message", "timeUnixNano": "1", "body": {"stringValue": '{"content": "Hi"}'}},
        place | {"eventName": "checkout", "body": {"stringValue": "not for us"}},
    ]
    live.receive([call])
    live.wait()
    live.take(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode(), "logs", "json")
    live.wait()
    assert list(map(words, stored(live))) == [["Hi"]]


def test_traffic_with_no_agent_in_it_is_counted_and_makes_no_run(live_store):
    live = live_store()
    live.receive(recorded(lambda tracer: tracer.start_span("GET /health", kind=SpanKind.SERVER).end()))
    live.wait()
    assert (stored(live), Inbox(live.held).traffic()[:3], live.warnings) == ([], (1, 0, 1), [])


def test_a_fault_in_reading_one_trace_holds_nothing_up(live_store, monkeypatch):
    live, bad, good, read = live_store(), spans_of(good_refund("B-1")), spans_of(good_refund()), assembly.piece_of
    monkeypatch.setattr(assembly, "piece_of", lambda own: 1 / 0 if own[0].trace == id_of(bad) else read(own))
    live.receive(bad, good)
    live.wait()
    assert [trace.id for trace in stored(live)] == [id_of(good)]
    assert "ZeroDivisionError" in live.warnings[0]


def test_a_trace_that_cannot_be_analysed_is_named_and_holds_nothing_up(live_store, monkeypatch):
    live, bad, good, examine = live_store(), spans_of(good_refund("B-1")), spans_of(good_refund()), Examiner.__call__
    monkeypatch.setattr(Examiner, "__call__", lambda own, run: 1 / 0 if run.id == id_of(bad) else examine(own, run))
    live.receive(bad, good)
    live.wait()
    assert [trace.id for trace in stored(live)] == [id_of(good)]
    assert id_of(bad) in live.warnings[0]
    assert id_of(bad) in live.held.problems()[0].message
