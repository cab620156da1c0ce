"""A pause, a hand-off or a cancellation is no error, in whichever format it was recorded."""

import json
from pathlib import Path

import pytest

from tests.formats import story
from tests.formats.converted import converted, findings, steps
from tests.formats.story import ANSWER, ASKED, CHAT, START, otlp, otlp_span, span_tree

PAUSED = Path(__file__).parent / "fixtures" / "paused-for-approval.json"
WRITERS = {
    "otel": lambda span: [otlp([otlp_span(span, story.open_inference(span))])],
    "langsmith": story.langsmith,
    "braintrust": story.braintrust,
    "langfuse": lambda span: [story.langfuse(span) | {"statusMessage": span.get("error")}],
    "openai-agents": lambda span: [
        story.openai_agents(span) | {"error": span.get("error") and {"message": span["error"]}}
    ],
}
UNTIL_THE_WRITE = [("assistant", None, "get_loan"), ("tool", '{"due": "Friday"}'), ("assistant", None, "update_loan")]


def written(spans, name="otel"):
    return [record for span in spans for record in WRITERS[name](span)]


def stopped_by(error, root_error=None):
    root, *rest, tool = span_tree()[:5]
    return [root | {"output": None, "error": root_error}, *rest, tool | {"output": None, "error": error}]


def test_a_graph_that_waits_for_approval_is_open_and_has_no_finding(misstep, rows):
    (trace,) = converted(misstep, PAUSED)
    assert steps(trace) == [("user", "Refund order R-31."), ("assistant", None, "issue_refund")]
    assert (trace["open"], trace["stop_reason"], findings(misstep, rows, PAUSED)) == (True, "paused", [])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("GraphInterrupt((Interrupt(value='Renew?'),))", "paused"),
        ("(Interrupt(value='Renew?'),)", "paused"),
        ('[\n  {"value": "Renew?"}\n]\n\nGraphInterrupt: [\n    at interrupt', "paused"),
        ("pydantic_ai.exceptions.ApprovalRequired", "paused"),
        ("Traceback (most recent call last):\n  File\nasyncio.exceptions.CancelledError", "cancelled"),
        ("Function span cancelled", "cancelled"),
    ],
)
def test_a_halt_that_passes_through_every_span_is_no_error(misstep, save, name, error, reason):
    (trace,) = converted(misstep, save(*written(stopped_by(error, error), name)))
    assert steps(trace)[-3:] == UNTIL_THE_WRITE
    assert (trace.get("error"), trace["open"], trace["stop_reason"]) == (None, True, reason)


def test_a_pause_that_is_not_marked_as_an_error_is_still_a_pause(misstep, save):
    spans = stopped_by(None)
    event = {"name": "exception", "attributes": {"exception.type": "langgraph.errors.GraphInterrupt"}}
    node = otlp_span(spans[-1], {}) | {"status": {"code": 1}, "events": [event]}
    deferred = otlp_span(spans[-1], story.gen_ai(spans[-1]) | {"pydantic_ai.tool.deferral.name": "CallDeferred"})
    returned = spans[0] | {"output": json.dumps({"calls": [], "approvals": [{"tool_name": "update_loan"}]})}
    interrupts = json.dumps([{"role": "assistant", "content": "[{'name': 'ok'}]", "finish_reason": "interrupt"}])
    strands = otlp_span(spans[0], story.gen_ai(spans[0]) | {"gen_ai.output.messages": interrupts})
    observed = story.langfuse(spans[-1]) | {"statusMessage": "(Interrupt(value='Renew?'),)"}
    for records in (
        [*written(spans[:-1]), otlp([node])],
        [*written(spans[:-1]), otlp([deferred])],
        [otlp([strands]), *written(spans[1:])],
        written([returned, *spans[1:-1]]),
        [*written(spans[:-1], "langfuse"), observed],
    ):
        (trace,) = converted(misstep, save(*records))
        assert (steps(trace)[-3:], trace["open"], trace["stop_reason"]) == (UNTIL_THE_WRITE, True, "paused")


def test_a_tool_whose_span_ends_with_no_result_is_waiting(misstep, rows, save):
    assert findings(misstep, rows, file := save(*written(stopped_by(None), "openai-agents"))) == []
    assert converted(misstep, file)[0]["open"]


def test_real_errors_that_mention_or_follow_a_cancellation_stay_errors(misstep, save):
    (trace,) = converted(misstep, save(*written(stopped_by("CancelledError()", "TimeoutError: after CancelledError"))))
    assert (trace["error"], trace.get("open")) == ("TimeoutError: after CancelledError", None)
    went_on = [span | {"error": "CancelledError()"} if span.get("error") else span for span in span_tree()]
    (trace,) = converted(misstep, save(*written(went_on)))
    assert ([step[0] for step in steps(trace)][-2:], trace.get("open")) == (["error", "assistant"], None)


def test_a_hand_off_is_one_call_and_no_error(misstep, save):
    spans = [span | {"error": "ParentCommand(Command(graph='__parent__'))"} for span in span_tree()]
    extra = spans[2] | {"id": "b1", "name": "handoff to billing", "error": None}
    (trace,) = converted(misstep, save(*written([*spans, extra])))
    assert [step[0] for step in steps(trace)][2:] == ["assistant", "tool", "assistant", "tool", "assistant"]
    assert trace.keys().isdisjoint(("error", "open"))


def resumed():
    root, *_, tool, model = span_tree()
    later = {"start": START + 20, "end": START + 21, "parent": "b0", "error": None}
    return [
        root | {"id": "b0", "input": "", "start": START + 19, "end": START + 30},
        tool | later | {"id": "b1"},
        model | later | {"id": "b2", "start": START + 22, "end": START + 23},
    ]


@pytest.mark.parametrize("first_part", [[], stopped_by("GraphInterrupt()"), stopped_by(None)])
def test_a_resumed_run_has_its_whole_history_and_each_call_once(misstep, save, first_part):
    (trace,) = converted(misstep, save(*written([*first_part, *resumed()])))
    assert [message["content"] for message in trace["messages"]] == [message["content"] for message in CHAT]
    assert (trace.get("open"), trace["messages"][4]["metadata"]["held_for_approval"]) == (None, True)


def test_a_paused_turn_and_the_turn_that_resumes_it_join_without_repeats(misstep, save):
    turns = [{"id": str(end), "session": "s", "open": end < 7, "messages": CHAT[:end]} for end in (5, 7)]
    (trace,) = converted(misstep, "--join-sessions", save(*turns))
    assert (len(trace["messages"]), trace["messages"][-1]["content"], trace.get("open")) == (7, ANSWER, None)


ASK = {"role": "user", "content": ASKED}
WIPE = {"toolCallId": "c1", "toolName": "delete_account", "input": {}}
VERCEL_ASKS = {
    "role": "assistant",
    "content": [WIPE | {"type": "tool-call"}, {"type": "tool-approval-request", "approvalId": "a", "toolCallId": "c1"}],
}


@pytest.mark.parametrize(
    "record",
    [
        [ASK, VERCEL_ASKS],
        [ASK, {"role": "assistant", "parts": [WIPE | {"type": "dynamic-tool", "state": "approval-requested"}]}],
        [ASK, {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "delete_account"}]}],
        {"messages": [ASK, story.chat_call("c1", "delete_account")], "__interrupt__": [{"value": "Delete?"}]},
    ],
)
def test_messages_that_end_with_a_call_put_to_a_person_are_open(misstep, rows, save, record):
    (trace,) = converted(misstep, file := save(record))
    assert (steps(trace)[1:], trace["open"]) == ([("assistant", None, "delete_account")], True)
    assert findings(misstep, rows, file) == []


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ({"type": "text", "value": "Deleted."}, []),
        ({"type": "execution-denied", "reason": "No."}, ["user_refuses"]),
        ({"type": "error-text", "value": "The tool call was denied."}, ["user_refuses"]),
        ({"type": "text", "value": "Tool execution was not approved."}, ["user_refuses"]),
    ],
)
def test_a_persons_answer_is_an_approval_or_a_refusal_and_no_failed_write(misstep, rows, save, output, found):
    answer = {"role": "tool", "content": [{"type": "tool-approval-response", "approvalId": "a"}]}
    result = {"role": "tool", "content": [WIPE | {"type": "tool-result", "output": output}]}
    file = save(
        [{"role": "user", "content": "Hello."}, VERCEL_ASKS, answer, result, {"role": "assistant", "content": "Ok."}]
    )
    assert (len(converted(misstep, file)[0]["messages"]), findings(misstep, rows, file)) == (4, found)
