"""Spans that hold the conversation in an unusual place, or only a part of it."""

import json
from itertools import pairwise

import pytest

from tests.formats import story
from tests.formats.converted import converted, findings, steps
from tests.formats.story import ANSWER, ASKED, CHAT, GEN_AI, REFUSAL, START, otlp, otlp_span, span_tree

WORK = [
    ("assistant", None, "get_loan"),
    ("tool", '{"due": "Friday"}'),
    ("assistant", None, "update_loan"),
    ("error", REFUSAL),
]
TURN = [("user", ASKED), *WORK, ("assistant", ANSWER)]
AGENT = {"gen_ai.operation.name": "invoke_agent"}


def in_messages(asked, answered):
    return {"gen_ai.input.messages": json.dumps(asked), "gen_ai.output.messages": json.dumps(answered)}


SAID = in_messages(GEN_AI[1:2], GEN_AI[-1:])


def agent_above_tools(attributes, *, prefix="a", later=0, **changes):
    root, *rest = (
        span
        | {
            "id": prefix + span["id"][1],
            "parent": f"{prefix}0",
            "start": span["start"] + later,
            "end": span["end"] + later,
        }
        for span in span_tree()
    )
    tools = [otlp_span(span, story.gen_ai(span)) for span in rest if span["kind"] == "tool"]
    return [otlp_span(root | {"parent": None} | changes, attributes), *tools]


def web_request(depth):
    ids = [None, *(f"f{number}" for number in range(depth))]
    outer = {"name": "POST /chat", "start": START - 1, "end": START + 99}
    return [otlp_span(outer | {"id": own, "parent": parent}, {}) for parent, own in pairwise(ids)]


@pytest.mark.parametrize("depth", [0, 1, 7])
@pytest.mark.parametrize(
    "attributes",
    [
        AGENT | SAID,
        AGENT | in_messages(GEN_AI[1:2], GEN_AI[2:]),
        AGENT | in_messages(GEN_AI[1:2], GEN_AI[1:]),
        {"gen_ai.operation.name": "invoke_workflow"} | SAID,
        {"gen_ai.operation.name": "chat"} | SAID,
        AGENT | {"gen_ai.prompt": ASKED, "gen_ai.completion": ANSWER},
        AGENT | story.flattened("gen_ai.prompt", CHAT[1:2]) | story.flattened("gen_ai.completion", CHAT[-1:]),
        {"openinference.span.kind": "AGENT", "input.value": ASKED, "output.value": ANSWER},
    ],
)
def test_the_request_and_the_answer_are_read_from_the_span_above_the_tools(misstep, save, attributes, depth):
    spans = agent_above_tools(attributes, parent=f"f{depth - 1}" if depth else None)
    (trace,) = converted(misstep, save(otlp([*web_request(depth), *spans])))
    assert (steps(trace), trace.get("open")) == (TURN, None)


def test_the_checks_see_the_claim_on_the_agents_span(misstep, rows, save):
    found = findings(misstep, rows, save(otlp(agent_above_tools(AGENT | SAID))))
    assert found == ["claimed_over_failed_write", "failed_write"]


def test_an_agents_span_may_log_its_messages_as_events(misstep, save):
    root, *tools = agent_above_tools(AGENT | {"gen_ai.system_instructions": "Be brief."})
    root["events"] = [
        {"name": "gen_ai.user.message", "attributes": {"content": ASKED}},
        {"name": "gen_ai.choice", "attributes": {"message": ANSWER}},
    ]
    assert steps(*converted(misstep, save(otlp([root, *tools])))) == [("system", "Be brief."), *TURN]


def test_two_turns_of_an_agent_in_one_trace_keep_their_order(misstep, save):
    first = agent_above_tools(AGENT | SAID, parent="f0")
    second = agent_above_tools(AGENT | SAID, parent="f0", prefix="b", later=20)
    assert steps(*converted(misstep, save(otlp([*web_request(1), *first, *second])))) == TURN * 2


def test_an_agent_that_crashed_under_a_web_request_has_its_error(misstep, save):
    spans = agent_above_tools(AGENT | in_messages(GEN_AI[1:2], []), parent="f0", error="KeyError: 'due'")
    (trace,) = converted(misstep, save(otlp([*web_request(1), *spans])))
    assert (steps(trace), trace["error"]) == (TURN[:-1], "KeyError: 'due'")


def cut_after(last_key, reply, convention=story.open_inference, **kept):
    """A model call of which the SDK kept 128 attributes, the last of them `last_key`."""
    root, span = span_tree()[0] | {"output": None}, span_tree()[1] | {"output": reply}
    written = convention(span)
    keys = list(written)[: next(place for place, key in enumerate(written) if key.endswith(last_key)) + 1]
    attributes = kept | {key: written[key] for key in keys}
    padding = {f"app.tag{number}": "x" for number in range(128 - len(attributes))}
    return otlp([otlp_span(root, {}), otlp_span(span, padding | attributes)])


@pytest.mark.parametrize(
    ("record", "kept"),
    [
        (cut_after("output_messages.0.message.role", CHAT[-1]), 2),
        (cut_after("input_messages.1.message.role", CHAT[-1]), 1),
        (cut_after("tool_call.id", CHAT[2]), 2),
        (cut_after("function.name", CHAT[2]), 2),
        (cut_after("completion.0.role", CHAT[-1], story.indexed), 2),
        (
            cut_after(
                "output_messages.0.message.role", CHAT[-1], **{"input.value": json.dumps({"messages": CHAT[:2]})}
            ),
            2,
        ),
    ],
)
def test_a_message_that_the_attribute_limit_cut_in_two_is_a_gap(misstep, rows, save, record, kept):
    (trace,) = converted(misstep, file := save(record))
    assert steps(trace) == [(message["role"], message["content"]) for message in CHAT[:kept]]
    assert "dropped attributes" in trace["gaps"][0]
    assert findings(misstep, rows, file) == []


def test_the_raw_request_and_response_make_up_for_what_was_cut(misstep, save):
    raw = {"input.value": {"messages": CHAT[:2]}, "output.value": {"choices": [{"message": CHAT[-1]}]}}
    record = cut_after("output_messages.0.message.role", CHAT[-1], **{key: json.dumps(raw[key]) for key in raw})
    (trace,) = converted(misstep, save(record))
    assert (steps(trace)[1:], trace.get("gaps")) == ([("user", ASKED), ("assistant", ANSWER)], None)


def test_an_empty_answer_in_a_span_that_was_not_cut_is_still_found(misstep, rows, save):
    span = span_tree()[1] | {"output": {"role": "assistant"}}
    assert findings(misstep, rows, save(otlp([otlp_span(span, story.open_inference(span))]))) == ["empty_answer"]


@pytest.mark.parametrize("arguments", [{"args": [ASKED], "kwargs": {}}, {"user_text": ASKED, "retries": 2}])
def test_a_decorated_functions_one_text_argument_is_the_request(misstep, save, arguments):
    attributes = {"langfuse.observation.input": json.dumps(arguments), "langfuse.observation.output": ANSWER}
    assert steps(*converted(misstep, save(otlp(agent_above_tools(attributes))))) == TURN


@pytest.mark.parametrize(
    "retold",
    [
        [("tool-call", "Calling tools:\n[{'name': 'get_loan'}]"), ("tool-response", "Observation:\nFriday")],
        [("tool-response", "Error:\nError executing tool 'get_loan'")],
        [("user", "For context: [desk] called tool `get_loan`")],
    ],
)
def test_what_a_framework_retells_is_neither_the_agent_nor_the_user_speaking(misstep, save, retold):
    root, first, tool, *_, last = span_tree()
    last |= {"input": [*CHAT[:2], *({"role": role, "content": text} for role, text in retold)]}
    (trace,) = converted(
        misstep, save(otlp([otlp_span(span, story.open_inference(span)) for span in (root, first, tool, last)]))
    )
    spoken = [step for step, message in zip(steps(trace), trace["messages"], strict=True) if "mark" not in message]
    assert spoken[1:] == [*TURN[:3], TURN[-1]]


STATE = {"input": {"messages": story.LANGCHAIN[1:2]}, "output": {"messages": story.LANGCHAIN[1:]}}


@pytest.mark.parametrize(
    "record",
    [
        {"id": "r", "run_type": "chain", "inputs": STATE["input"], "outputs": STATE["output"]},
        {"id": "r", "observations": ["only-an-id"]} | STATE,
        {"id": "r", "span_id": "r", "root_span_id": "r"} | STATE,
    ],
)
def test_a_graphs_root_alone_has_the_steps_in_its_output(misstep, save, record):
    assert [step[::2] for step in steps(*converted(misstep, save(record)))] == [step[::2] for step in TURN]


def test_responses_spans_are_read_with_the_input_and_response_added(misstep, save):
    about = {"object": "trace.span", "id": "s", "trace_id": "t"}
    reply = {"object": "response", "output": [{"type": "message", "role": "assistant", "content": ANSWER}]}
    record = about | {"span_data": {"type": "response", "input": CHAT[1:2], "response": reply}}
    assert steps(*converted(misstep, save(record))) == [TURN[0], TURN[-1]]
