"""One short conversation, in the other shapes that providers' SDKs and people's own logging give it."""

import csv
import json

import pytest

from tests.formats import story
from tests.formats.converted import converted, steps

ASK, DONE = {"role": "user", "content": "Find A."}, {"role": "assistant", "content": "Done."}
CALL, RESULT = story.chat_call("c1", "lookup"), {"role": "tool", "tool_call_id": "c1", "content": "found"}
SO_FAR = [ASK, CALL, RESULT]
RUN = [("user", "Find A."), ("assistant", None, "lookup"), ("tool", "found"), ("assistant", "Done.")]
COMPLETION = {"choices": [{"message": DONE, "finish_reason": "stop"}]}
CACHE = {"cachePoint": {"type": "default"}}


def said(role, *parts, key="content"):
    return {"role": role, key: list(parts)}


BEDROCK = [
    said("user", {"text": "Find A."}, CACHE),
    said("assistant", {"toolUse": {"toolUseId": "c1", "name": "lookup", "input": {}}}, CACHE),
    said("user", {"toolResult": {"toolUseId": "c1", "content": [{"text": "found"}]}}, CACHE),
    said("assistant", {"citationsContent": {"content": [{"text": "Done."}], "citations": []}}),
]
GEMINI = [
    {"parts": [{"text": "Find A."}]},
    said("model", {"functionCall": {"name": "lookup", "args": {}}}, {}, key="parts"),
    said("user", {"functionResponse": {"name": "lookup", "response": {"result": "found"}}}, key="parts"),
]
VERCEL_UI = said(
    "assistant",
    {"type": "data-status", "data": {"step": 1}},
    {"type": "tool-lookup", "toolCallId": "c1", "state": "output-available", "output": "found"},
    {"type": "source-url", "sourceId": "s"},
    {"type": "step-start"},
    {"type": "text", "text": "Done."},
    key="parts",
)
MCP = [{"type": "mcp_list_tools", "tools": []}, {"type": "mcp_call", "id": "m", "name": "lookup", "output": "found"}]
AGENTS_JS = [
    {"type": "function_call", "callId": "c1", "name": "lookup", "arguments": "{}"},
    {"type": "function_call_result", "callId": "c1", "output": {"type": "text", "text": "found"}},
]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": SO_FAR, "response": "Done."},
        {"messages": SO_FAR, "response": said("assistant", {"type": "text", "text": "Done."}) | {"type": "message"}},
        {"messages": SO_FAR, "output": [*SO_FAR, DONE]},
        {"messages": [*SO_FAR, DONE], "response": "Done."},
        {"prompt": [ASK], "completion": [CALL, RESULT, DONE]},
        {"input": [ASK], "output": [CALL, RESULT, DONE]},
        {"values": {"messages": [*SO_FAR, DONE]}, "next": []},
        {"request": {"messages": SO_FAR}, "response": "Done."},
        {"request": json.dumps({"messages": SO_FAR}), "response": json.dumps(COMPLETION)},
        {"request": {"url": "/v1", "body": {"messages": SO_FAR}}, "response": {"status": 200, "body": COMPLETION}},
        {"request_body": {"messages": SO_FAR}, "response_body": COMPLETION},
        {"contents": GEMINI, "response": {"candidates": [{"content": said("model", {"text": "Done."}, key="parts")}]}},
        {"messages": BEDROCK},
        [ASK, VERCEL_UI],
        [ASK, *MCP, DONE],
        {"messages": [ASK, *MCP, {"type": "item_reference", "id": "x"}, DONE]},
        [ASK, *AGENTS_JS, DONE],
    ],
)
def test_each_shape_gives_the_whole_conversation(misstep, save, record):
    (trace,) = converted(misstep, save(record))
    assert (steps(trace), trace.get("open")) == (RUN, None)
    assert converted(misstep, save(trace, name="again.jsonl")) == [trace]


def test_a_table_may_have_the_last_reply_in_a_column_of_its_own(misstep, home):
    with (home / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "messages", "Response"), ("a", json.dumps(SO_FAR), "Done.")])
    assert steps(*converted(misstep, "t.csv")) == RUN


def chunk(**delta):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]}


def block(index, start, *deltas):
    middle = ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *middle,
        {"type": "content_block_stop", "index": index},
    ]


CHUNKS = [
    chunk(role="assistant", content="Look"),
    chunk(content="ing."),
    chunk(tool_calls=[{"index": 0, "id": "c1", "function": {"name": "lookup", "arguments": '{"id"'}}]),
    chunk(tool_calls=[{"index": 0, "function": {"arguments": ': "A"}'}}]),
]
EVENTS = [
    {"type": "message_start", "message": {"role": "assistant", "content": []}},
    *block(0, {"type": "text", "text": ""}, {"text": "Look"}, {"text": "ing."}),
    *block(
        1, {"type": "tool_use", "id": "c1", "name": "lookup"}, {"partial_json": '{"id"'}, {"partial_json": ': "A"}'}
    ),
]
PARTS = ({"text": "Look"}, {"text": "ing."}, {"functionCall": {"name": "lookup", "args": {"id": "A"}}})
ITEMS = [
    said("assistant", "Looking."),
    {"type": "function_call", "call_id": "c1", "name": "lookup", "arguments": '{"id": "A"}'},
]


@pytest.mark.parametrize(
    "response",
    [
        CHUNKS,
        "".join(f"data: {json.dumps(each)}\n\n" for each in CHUNKS) + "data: [DONE]\n",
        EVENTS,
        [{"candidates": [{"content": said("model", part, key="parts")}]} for part in PARTS],
        [
            {"type": "response.created"},
            {"type": "response.completed", "response": {"object": "response", "output": ITEMS}},
        ],
    ],
)
def test_a_streamed_response_is_put_together(misstep, save, response):
    (trace,) = converted(misstep, save({"request": {"messages": [ASK]}, "response": response}))
    assert steps(trace) == [RUN[0], ("assistant", "Looking.", "lookup")]
    assert trace["messages"][1]["tool_calls"][0]["function"]["arguments"] == '{"id": "A"}'


@pytest.mark.parametrize(
    ("response", "error"),
    [
        ({"error": {"message": "Rate limit"}}, "Rate limit"),
        ({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "MALFORMED_FUNCTION_CALL"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "SAFETY"),
    ],
)
def test_a_providers_error_is_not_the_models_reply_and_a_retry_ends_it(misstep, save, response, error):
    failed = {"request": {"messages": SO_FAR}, "response": response}
    (trace,) = converted(misstep, save(failed))
    assert (steps(trace), error in trace["error"]) == (RUN[:3], True)
    (trace,) = converted(misstep, save(failed, failed | {"response": COMPLETION}))
    assert (steps(trace), trace.get("error")) == (RUN, None)


def test_a_result_may_spell_its_fields_in_camel_case(misstep, save):
    result = {"role": "tool", "toolCallId": "c1", "toolName": "lookup", "isError": True, "content": "no"}
    read = converted(misstep, save([ASK, CALL, result]))[0]["messages"][2]
    assert (read["tool_call_id"], read["name"], read["is_error"]) == ("c1", "lookup", True)


def test_a_list_under_conversations_keeps_its_id_and_outcome(misstep, save):
    (trace,) = converted(misstep, save({"id": "a", "outcome": "fail", "conversations": [ASK, DONE]}))
    assert (trace["id"], trace["outcome"]) == ("a", "fail")


def test_a_providers_compaction_is_a_summary(misstep, save):
    block = said("assistant", {"type": "compaction", "content": "So far."}, {"type": "text", "text": "Done."})
    for rest in ([block], [{"type": "compaction", "encrypted_content": "x"}, DONE]):
        (trace,) = converted(misstep, save([ASK, *rest]))
        assert ([message.get("mark") for message in trace["messages"]], steps(trace)[-1]) == (
            [None, "summary", None],
            RUN[-1],
        )


def test_a_graphs_thread_that_was_interrupted_is_open(misstep, save):
    (trace,) = converted(
        misstep, save({"thread_id": "t", "status": "interrupted", "values": {"messages": [ASK, CALL]}})
    )
    assert (trace["session"], trace["open"]) == ("t", True)


def test_a_row_of_mlflows_search_has_the_whole_trace(misstep, home):
    with (home / "t.csv").open("w", newline="") as file:
        row = ("tr-1", json.dumps(story.AS_SPANS["mlflow"][0]), story.ASKED, story.ANSWER, "[]")
        csv.writer(file).writerows([("trace_id", "trace", "request", "response", "spans"), row])
    (trace,) = converted(misstep, "t.csv")
    assert (trace["id"], len(trace["messages"])) == ("tr-1", 7)


def test_token_counts_may_be_written_as_decimals_or_text(misstep, save):
    (trace,) = converted(misstep, save([ASK, DONE | {"usage": {"prompt_tokens": 12.0, "completion_tokens": "3"}}]))
    assert trace["usage"] == {"input_tokens": 12, "output_tokens": 3}


def test_data_that_only_looks_like_parts_stays_data(misstep, save):
    data = [{"function_call": {"name": "x"}}, {"document": {"title": "Lease"}}]
    (trace,) = converted(misstep, save([said("user", data[1]), CALL, RESULT | {"content": data}]))
    assert steps(trace) == [("user", json.dumps(data[1:])), RUN[1], ("tool", json.dumps(data))]
