"""Single model calls, as client instrumentations and the providers' SDKs record them."""

import json

import pytest

from tests.builder import call, result, run, say, use, user
from tests.formats.one_trace import read_one
from tests.formats.samples import calls_of, causes_of, outline, read_all
from tests.formats.story import otlp, otlp_span

ASK, DONE = "Water beds A and B.", "Both are watered."


def spelled(side, *messages):
    return {
        f"llm.{side}_messages.{number}.message.{key}": value
        for number, message in enumerate(messages)
        for key, value in message.items()
    }


def water(bed, at="tool_calls.0"):
    fields = {"id": bed, "function.name": "water", "function.arguments": json.dumps({"bed": bed})}
    return {"role": "assistant"} | {f"{at}.tool_call.{key}": value for key, value in fields.items()}


def answered(bed):
    return {"role": "tool", "tool_call_id": bed, "content": "ok"}


def exported(*calls, has_root):
    """Each call is its start and its attributes. With no root, each is a trace of its own."""
    root = otlp_span({"id": "ff", "parent": None, "name": "run", "start": 1, "end": 99}, {})
    spans = [
        otlp_span(
            {"id": f"0{number}", "parent": "ff" * has_root, "name": "call", "start": start, "end": int(start) + 1},
            {"openinference.span.kind": "LLM", "llm.token_count.prompt": 10} | attributes,
            **({} if has_root else {"trace": f"0{number}" * 16}),
        )
        for number, (start, attributes) in enumerate(calls, 1)
    ]
    return otlp([root] * has_root + spans)


def test_a_call_written_twice_counts_once_and_keeps_the_requests_error_flag(save):
    twice = water("A") | water("A", "contents.0") | {"contents.0.message_content.type": "tool_use"}
    failed = {"type": "tool_result", "tool_use_id": "A", "content": "ok", "is_error": True}
    attributes = spelled("input", user(ASK), twice, answered("A")) | spelled("output", say(DONE))
    request = {"input.value": json.dumps({"messages": [{"role": "user", "content": [failed]}]})}
    trace = read_one(save(exported((2, attributes | request), has_root=True)))
    assert calls_of(trace) == [("water", {"bed": "A"}, True)]


@pytest.mark.parametrize("has_root", [True, False])
def test_a_clients_empty_span_beside_the_instrumentations_is_no_second_call(save, has_root):
    said = spelled("input", user(ASK)) | spelled("output", say(DONE))
    trace = read_one(save(exported((2, said), (2.5, {}), has_root=has_root)))
    assert (trace.usage, trace.gaps, len(trace.messages)) == ({"input_tokens": 10}, [], 2)


@pytest.mark.parametrize("has_root", [True, False])
def test_responses_whose_history_stays_on_the_server(save, has_root):
    turns = [
        ([user(ASK)], [water("A"), water("B")]),
        ([answered("A"), answered("B")], [say(DONE)]),
        ([user("Thanks.")], [say("Gladly.")]),
    ]
    calls = []
    for number, (given, reply) in enumerate(turns):
        request = {"previous_response_id": f"r{number - 1}" if number else None}
        whole = {
            "input.value": json.dumps(request),
            "output.value": json.dumps({"object": "response", "id": f"r{number}"}),
        }
        calls.append((2 + 2 * number, spelled("input", *given) | spelled("output", *reply) | whole))
    trace = read_one(save(exported(*calls, has_root=has_root)))
    assert outline(trace)[1] == ("assistant", None, "water", "water")
    assert [m.mark or m.role for m in trace.messages] == "user assistant tool tool assistant user assistant".split()


def completion(message):
    return {"object": "chat.completion", "model": "m", "choices": [{"message": message, "finish_reason": "stop"}]}


@pytest.mark.parametrize("wrap", [lambda history: history, lambda history: {"messages": history}])
def test_whole_responses_appended_to_a_history(save, wrap):
    trace = read_one(save(wrap([user(ASK), completion(call("water")), result("ok"), completion(say(DONE))])))
    assert [message.role for message in trace.messages] == ["user", "assistant", "tool", "assistant"]


def test_responses_without_their_requests_are_a_gap(save):
    assert "without the requests" in read_one(save(completion(say(DONE)))).gaps[0]


def test_tools_that_geminis_sdk_ran_itself(save):
    history = [
        {"role": "user", "parts": [{"text": ASK}]},
        {"role": "model", "parts": [{"function_call": {"name": "water", "args": {}}}]},
        {"role": "user", "parts": [{"function_response": {"name": "water", "response": {"result": "ok"}}}]},
    ]
    candidates = [{"content": {"role": "model", "parts": [{"text": DONE}]}}]
    trace = read_one(save({"candidates": candidates, "automatic_function_calling_history": history}))
    assert (calls_of(trace), len(trace.messages), trace.gaps) == ([("water", {}, False)], 4, [])


def test_a_streamed_block_takes_its_arguments_from_the_listed_call(save):
    block = {"type": "tool_use", "id": "c", "name": "water", "input": {}}
    reply = {"type": "ai", "content": [block], "tool_calls": [{"id": "c", "name": "water", "args": {"bed": "A"}}]}
    assert calls_of(read_one(save([{"type": "human", "content": ASK}, reply]))) == [("water", {"bed": "A"}, False)]


def test_a_graphs_state_after_each_step_is_one_run(save):
    def states(name):
        messages = [{"type": kind, "content": "Hi", "id": f"{name * 20}{kind}"} for kind in ("human", "ai")]
        return {"messages": messages[:1]}, {"messages": messages}

    assert [len(trace.messages) for trace in read_all(save(*states("a"), *states("b")))[0]] == [2, 2]


def test_passing_on_an_unflagged_refusal_is_not_giving_up(save):
    def causes(said):
        return causes_of(read_one(save(run(user(ASK), use("water", "valve B jammed", bed="B"), say(said)))))

    assert (causes("I could not water bed B: the valve is jammed."), causes("I could not do it.")) == ([], ["gave_up"])
