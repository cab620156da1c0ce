"""What the Claude Agent SDK streams, written after its published types."""

import json

import pytest

from tests.formats.converted import converted, steps

INIT = {"type": "system", "subtype": "init", "model": "claude"}


def record(kind, *content, parent=None, response="m1", **fields):
    message = {"role": kind, "content": list(content)} | ({"id": response} if kind == "assistant" else {})
    return {"type": kind, "message": message, "parent_tool_use_id": parent} | fields


def use(call_id, name="Read"):
    return {"type": "tool_use", "id": call_id, "name": name, "input": {"path": call_id}}


def result(call_id, **fields):
    return record("user", {"type": "tool_result", "tool_use_id": call_id, "content": f"of {call_id}"}, **fields)


def text(words):
    return {"type": "text", "text": words}


def ending(**fields):
    return {"type": "result", "subtype": "success", "is_error": False, "result": "Done."} | fields


def partial(response, *blocks):
    events = [{"type": "message_start", "message": {"id": response, "content": []}}]
    for index, block in enumerate(blocks):
        key, whole = ("text", block["text"]) if "text" in block else ("partial_json", json.dumps(block["input"]))
        empty = block | ({"text": ""} if "text" in block else {"input": {}})
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {key: half}} for half in (whole[:3], whole[3:])
        ]
        events.append({"type": "content_block_stop", "index": index})
    return [{"type": "stream_event", "event": event, "parent_tool_use_id": None} for event in events]


@pytest.fixture
def read(misstep, save):
    def streamed(*records):
        numbered = ({"session_id": "s", "uuid": f"u{number}"} | each for number, each in enumerate(records))
        (trace,) = converted(misstep, save(*numbered))
        return trace

    return streamed


BOTH = [("assistant", None, "Read", "Read"), ("tool", "of a"), ("tool", "of b"), ("assistant", "Done.")]
CALLS, DONE = [record("assistant", use(name)) for name in "ab"], record("assistant", text("Done."), response="m2")
RESULTS = [result("a"), result("b")]


@pytest.mark.parametrize(
    "records",
    [
        [*partial("m1", use("a"), use("b")), *CALLS, *RESULTS, *partial("m2", text("Done.")), DONE],
        [*partial("m1", use("a"), use("b")), *RESULTS, *partial("m2", text("Done."))],
        [partial("m1")[0] | {"uuid": "x"}, CALLS[0] | {"uuid": "x"}, CALLS[1], *RESULTS, DONE],
        [CALLS[0], RESULTS[0], CALLS[1], RESULTS[1], DONE, {"type": "prompt_suggestion", "suggestion": "More?"}],
        [*CALLS, result("a", parent="a"), result("b", parent="b"), DONE],
        [*CALLS, *RESULTS],
        [
            record("assistant", use("x"), response="m0", uuid="x"),
            CALLS[0] | {"supersedes": ["x"]},
            CALLS[1],
            *RESULTS,
            DONE,
        ],
    ],
)
def test_parallel_calls_and_the_answer_each_count_once(read, records):
    trace = read(INIT, *records, ending())
    assert (steps(trace), trace["id"], trace.get("open")) == (BOTH, "s", None)
    assert json.loads(trace["messages"][0]["tool_calls"][1]["function"]["arguments"]) == {"path": "b"}


@pytest.mark.parametrize(("tool", "session"), [("Agent", "s"), ("Skill", "s"), ("Agent", "its-own")])
def test_sub_agents_that_run_side_by_side_go_under_the_calls_that_started_them(read, tool, session):
    inside = {name: {"parent": name, "session_id": session} for name in "ab"}
    trace = read(
        *(record("assistant", use(name, tool)) for name in "ab"),
        *(record("assistant", use(f"{name}1"), response=name, **inside[name]) for name in "ab"),
        *(result(f"{name}1", **inside[name]) for name in "ba"),
        *RESULTS,
        ending(),
    )
    assert [message.get("subagent") for message in trace["messages"]] == [None, "a", "a", None, "b", "b", None, None]
    assert [message["content"] for message in trace["messages"] if message["role"] == "tool"] == [
        "of a1",
        "of a",
        "of b1",
        "of b",
    ]


def test_a_prompt_as_the_python_sdk_sends_it_belongs_to_the_session(read):
    trace = read(record("user", text("Read both."), session_id="default"), INIT, *CALLS, *RESULTS, DONE, ending())
    assert (steps(trace), trace["id"], trace.get("gaps")) == ([("user", "Read both."), *BOTH], "s", None)


def test_the_python_sdks_other_messages_are_known(read):
    others = [
        {"event": {"type": "message_stop"}, "parent_tool_use_id": None},
        {"rate_limit_info": {"status": "allowed"}},
    ]
    assert steps(read(*CALLS, *others, *RESULTS, DONE)) == BOTH


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (ending(subtype="error_during_execution", is_error=True, terminal_reason="aborted_tools"), "cancelled"),
        (ending(result="", deferred_tool_use=use("a")), "paused"),
    ],
)
def test_a_run_that_was_interrupted_or_deferred_is_open(read, last, reason):
    trace = read(CALLS[0], last)
    assert (trace.get("error"), trace["open"], trace["stop_reason"], len(trace["messages"])) == (None, True, reason, 1)


def test_each_prompt_in_a_log_of_several_runs_goes_with_the_session_that_answers_it(misstep, save):
    runs = (
        [record("user", text(f"Ask {name}.")), *(each | {"session_id": name} for each in (INIT, DONE, ending()))]
        for name in "ab"
    )
    traces = converted(misstep, save(*(each for run in runs for each in run)))
    assert [steps(trace) for trace in traces] == [[("user", f"Ask {name}."), BOTH[-1]] for name in "ab"]
