"""What particular frameworks do differently inside a format that they share with others."""

import json

import pytest

from tests.formats import story
from tests.formats.one_trace import read_one
from tests.formats.samples import calls_of, causes_of, outline

ASKED = [{"text": "Water bed B."}]
USE = [{"toolUse": {"toolUseId": "c1", "name": "water", "input": {"bed": "B"}}}]
REFUSAL = [{"toolResult": {"toolUseId": "c1", "status": "error", "content": [{"text": "jammed"}]}}]
FAILED_CALL = [("water", {"bed": "B"}, True)]


def test_bedrock_converse(save):
    thought = {"reasoningContent": {"reasoningText": {"text": "It is dry."}}}
    turns = zip(("user", "assistant", "user"), (ASKED, [thought, *USE], REFUSAL), strict=True)
    tools = [{"toolSpec": {"name": "water", "inputSchema": {"json": {"type": "object"}}}}]
    trace = read_one(save({"messages": [{"role": role, "content": parts} for role, parts in turns], "tools": tools}))
    assert (calls_of(trace), trace.messages[1].reasoning) == (FAILED_CALL, "It is dry.")
    assert trace.tools[0]["function"] == {"name": "water", "parameters": {"type": "object"}}


def logged(number, attributes, **events):
    span = story.otlp_span(
        {"id": f"0{number}", "parent": None, "name": "x", "start": number, "end": number}, attributes
    )
    span["events"] = [
        {
            "name": "gen_ai.choice" if name == "choice" else f"gen_ai.{name}.message",
            "attributes": [
                {"key": "message" if name == "choice" else "content", "value": {"stringValue": json.dumps(body)}}
            ],
        }
        for name, body in events.items()
    ]
    return span


def test_strands_logs_a_tools_arguments_and_result_as_events(save):
    model = logged(1, {"gen_ai.operation.name": "chat"}, user=ASKED, choice=USE)
    tool = logged(2, {"gen_ai.tool.name": "water"}, tool={"bed": "B"}, choice=[{"text": "done"}])
    trace = read_one(save(story.otlp([model, tool])))
    assert outline(trace) == [("user", "Water bed B."), ("assistant", None, "water"), ("tool", "done")]


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("execute_tool (merged)", {"gen_ai.tool.name": "(merged tools)"}),
        ("OpenAI._prepare_chat_with_tools", {"openinference.span.kind": "LLM", "output.value": "ChatMessage()"}),
    ],
)
def test_a_bookkeeping_span_is_no_step(save, name, attributes):
    spans = [logged(1, {"gen_ai.operation.name": "chat"}, user=ASKED, choice=[{"text": "No."}]), logged(2, attributes)]
    spans[1]["name"] = name
    assert len(read_one(save(story.otlp(spans))).messages) == 2


def test_braintrusts_note_of_a_requested_call_is_not_the_call(save):
    def row(number, kind, **fields):
        about = {"span_attributes": {"type": kind, "name": "water"}, "metrics": {"start": number, "end": number}}
        return {"id": number, "span_id": number, "root_span_id": "r"} | about | fields

    asks = [{"type": "function_call", "call_id": "c1", "name": "water", "arguments": '{"bed": "B"}'}]
    rows = (
        row(1, "llm", input="Water bed B.", output=asks, metadata={"instructions": "Be brief."}),
        row(2, "tool", input={"bed": "B"}, metadata={"tool_type": "function_call"}),
        row(3, "tool", input={"bed": "B"}, error="jammed"),
    )
    trace = read_one(save(*rows))
    assert (calls_of(trace), trace.messages[0].content) == (FAILED_CALL, "Be brief.")


def test_the_claude_sdks_messages_as_plain_objects(save):
    records = (
        {"content": "Water bed B.", "parent_tool_use_id": None},
        {"content": [{"id": "c1", "name": "water", "input": {"bed": "B"}}], "model": "m", "parent_tool_use_id": None},
        {"content": [{"tool_use_id": "c1", "content": "jammed", "is_error": True}], "parent_tool_use_id": None},
        {"subtype": "error_max_turns", "num_turns": 1, "session_id": "s"},
    )
    trace = read_one(save(*records))
    assert (trace.id, calls_of(trace), causes_of(trace)) == ("s", FAILED_CALL, ["step_limit"])


def test_mini_swe_agent_keeps_a_reply_that_it_could_not_run(save):
    response = {"choices": [{"message": {"role": "assistant", "content": "No command."}}]}
    complaint = {
        "role": "user",
        "content": "Use a tool.",
        "extra": {"interrupt_type": "FormatError", "response": response},
    }
    info = {"mini_version": "2", "exit_status": "RepeatedFormatError"}
    trace = read_one(save({"info": info, "messages": [{"role": "user", "content": "Fix it."}, complaint]}))
    assert [message.mark or message.role for message in trace.messages] == ["user", "assistant", "injected"]
    assert causes_of(trace) == ["error_limit"]


def test_openhands_leaves_out_a_branch_that_was_navigated_away_from(save):
    def said(own, parent, source):
        message = {"role": "user" if source == "user" else "assistant", "content": [{"type": "text", "text": own}]}
        about = {"kind": "MessageEvent", "id": own, "parent_id": parent, "timestamp": "2026-01-01", "source": source}
        return about | {"llm_message": message}

    events = [said("a", None, "user"), said("b", "a", "agent"), said("x", "b", "user"), said("y", "x", "agent")]
    trace = read_one(save([*events, said("c", "b", "user"), said("d", "c", "agent")]))
    assert ("".join(message.content for message in trace.messages), trace.metadata["rewound_messages"]) == ("abcd", 2)


def test_livekit_reports_a_model_error_that_left_the_caller_unanswered(save):
    history = {"items": [{"type": "message", "role": "user", "content": ["A table, please."]}]}
    events = [{"type": "error", "error": {"type": "llm_error", "recoverable": False}}]
    assert "llm_error" in read_one(save({"job_id": "j", "chat_history": history, "events": events})).error
