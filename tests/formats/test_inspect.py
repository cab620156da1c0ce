import json
import zipfile

import pytest

from tests.formats.converted import converted
from tests.formats.evaluations import write
from tests.formats.samples import calls_of, outline, read_all, reads_back_unchanged

HEADER = {"version": 2, "eval": {"task": "atlas", "model": "small"}, "plan": {"config": {"temperature": 0.2}}}
ASK = {"id": "m1", "role": "user", "content": "How long is the Nile?"}
CALL = {
    "id": "m2",
    "role": "assistant",
    "content": "",
    "tool_calls": [{"id": "c1", "function": "scout", "arguments": {}}],
}
RESULT = {"id": "m3", "role": "tool", "tool_call_id": "c1", "function": "scout", "content": "attachment://0"}
ANSWER = {"id": "m4", "role": "assistant", "content": "6,650 km."}


def sample(**fields):
    given = {"id": "nile", "epoch": 1, "input": ASK["content"], "target": "6650", "attachments": {"0": "6650"}}
    return given | {"messages": [ASK, CALL, RESULT, ANSWER]} | fields


def span(name, kind, parent=None):
    return {"event": "span_begin", "id": name, "name": name, "type": kind, "parent_id": parent}


def generated(inside, message, *given, **extra):
    output = {"choices": [{"message": message, "stop_reason": "stop"}], "usage": {"input_tokens": 7}}
    return {"event": "model", "span_id": inside, "input": list(given), "output": output} | extra


def read(home, *samples):
    traces, problems = read_all(write(home / "log.json", HEADER | {"samples": samples}))
    assert problems == []
    assert reads_back_unchanged(traces)
    return traces[0]


def archive(members):
    with zipfile.ZipFile("log.eval", "w") as packed:
        for name, value in members.items():
            packed.writestr(name, json.dumps(value))
    return read_all("log.eval")


@pytest.mark.parametrize(
    ("values", "scores", "outcome"),
    [
        ({"a": "C"}, {"a": 1}, "pass"),
        ({"a": "N"}, {"a": 0}, "fail"),
        ({"a": False}, {"a": 0}, "fail"),
        ({"a": "P"}, {"a": 0.5}, None),
        ({"a": "C", "b": 7}, {"a": 1, "b": 7}, None),
        ({"a": {"x": "I", "y": 0.3, "z": "vague"}}, {"a.x": 0, "a.y": 0.3}, None),
    ],
)
def test_only_one_plain_score_is_an_outcome(home, values, scores, outcome):
    trace = read(home, sample(scores={name: {"value": value} for name, value in values.items()}))
    assert (trace.scores, trace.outcome) == (scores, outcome)


@pytest.mark.parametrize("header", ["header.json", "_journal/start.json"])
def test_an_archive_reads_as_the_same_log_in_json_does(home, header):
    summaries = [{"id": "nile", "epoch": 1, "target": "6650"}]
    (trace,), problems = archive({"summaries.json": summaries, "samples/nile_epoch_1.json": sample(), header: HEADER})
    assert (trace.task, trace.model, trace.sampler, problems) == ("atlas/nile", "small", {"temperature": 0.2}, [])
    assert trace.messages == read(home, sample()).messages
    assert trace.messages[2].content == "6650"


def test_a_sample_in_chunks(home):
    parts = {
        "messages/0.json": [ASK, CALL],
        "messages/2.json": [RESULT, ANSWER],
        "attachments/0.json": ["6650"],
        "events/stats.json": {},
        "sample.json": {"id": "nile", "epoch": 1, "target": "6650", "message_refs": [[0, 4]]},
    }
    members = {f"samples/nile_epoch_1/{name}": value for name, value in parts.items()}
    (trace,), problems = archive({"_journal/start.json": HEADER} | members)
    assert (trace.messages, problems) == (read(home, sample()).messages, [])


def test_events_give_timing_and_sub_agents_but_not_graders(home):
    brief, report = {"role": "user", "content": "Measure it."}, {"role": "assistant", "content": "6650"}
    events = [
        span("lead", "agent"),
        generated("lead", CALL, ASK, timestamp="2026-01-01T00:00:00Z", tools=[{"name": "scout"}]),
        span("scout", "tool", "lead"),
        generated("scout", report, input_refs=[[0, 1]], tools=[{"name": "ruler"}]),
        generated("lead", ANSWER),
        span("grader", "scorer"),
        span("judge", "agent", "grader"),
        generated("judge", {"role": "assistant", "content": "GRADE: C"}),
    ]
    trace = read(home, sample(events=events, events_data={"messages": [brief]}))
    assert [message.subagent for message in trace.messages] == [None, None, "scout", "scout", None, None]
    assert (trace.messages[1].time, trace.messages[1].usage) == ("2026-01-01T00:00:00.000Z", {"input_tokens": 7})
    assert [tool["function"]["name"] for tool in trace.tools] == ["scout"]


def test_a_crashed_sample_is_rebuilt_from_its_events(home):
    events = [generated(None, CALL, ASK), generated(None, ANSWER, ASK, CALL, RESULT)]
    trace = read(home, sample(messages=[ASK], events=events, error={"message": "KeyError('x')"}))
    assert (outline(trace), trace.error) == (outline(read(home, sample())), "KeyError('x')")


def test_failed_and_hosted_calls_and_limits(home):
    failed = RESULT | {"content": "", "error": {"type": "timeout", "message": "Timed out."}}
    hosted = {"type": "tool_use", "id": "w", "name": "web_search", "arguments": '{"q": "Nile"}', "result": "6650"}
    messages = [ASK, CALL, failed, {"role": "assistant", "content": [hosted, {"type": "text", "text": "6650"}]}]
    trace = read(home, sample(messages=messages, limit={"type": "message", "limit": 4}))
    assert calls_of(trace) == [("scout", {}, True), ("web_search", {"q": "Nile"}, False)]
    assert (trace.messages[2].content, trace.stop_reason) == ("Timed out.", "message limit")


def test_a_broken_sample_costs_only_itself(home):
    traces, problems = read_all(write(home / "log.json", HEADER | {"samples": [3, sample(events=[1]), sample()]}))
    assert (len(traces), len(problems)) == (1, 2)


def test_a_log_without_samples_says_so(home, misstep):
    assert "holds no samples" in misstep("convert", write(home / "log.json", HEADER), code=2).stderr


def test_the_public_logs(shared):
    traces, problems = read_all(shared / "formats" / "inspect")
    assert (len(traces), sum(len(calls_of(trace)) for trace in traces), problems) == (7, 23, [])
    assert reads_back_unchanged(traces)


def test_a_sample_cancelled_for_anothers_crash_is_a_test_fault(home):
    trace = read(home, sample(error={"message": "CancelledError('Cancelled via cancel scope')"}))
    assert (trace.error, trace.invalid) == (None, "the sample was cancelled before it ended")


def test_a_hand_off_has_one_result_and_no_turn_of_the_users(misstep, save):
    call = {"role": "assistant", "id": "a", "tool_calls": [{"id": "c", "function": "transfer_to_finder"}]}
    result = {"role": "tool", "id": "b", "tool_call_id": "c", "content": "Successfully transferred to finder."}
    retold = [("assistant", "[finder] lookup(id='A')"), ("user", "found"), ("assistant", "Done."), ("user", "Thanks.")]
    found = {"choices": [{"message": {"role": "assistant", "id": "f", "content": "Found."}}]}
    events = [
        {"event": "model", "output": {"choices": [{"message": call}]}},
        {"event": "span_begin", "id": "s", "type": "agent", "name": "finder"},
        {"event": "model", "span_id": "s", "input": [result | {"id": "other"}], "output": found},
    ]
    messages = [call, result, *({"role": role, "content": text} for role, text in retold)]
    (trace,) = converted(misstep, save({"id": 1, "epoch": 1, "target": "", "messages": messages, "events": events}))
    said = [message.get("subagent") or message.get("mark") or message["role"] for message in trace["messages"]]
    assert said == ["assistant", "finder", "tool", "assistant", "injected", "assistant", "user"]
