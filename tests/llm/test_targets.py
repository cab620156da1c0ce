import json
import re

import pytest

from tests.builder import call, result, say, system, tool, user
from tests.llm.server import error, saying

LOOKUP = {"tool": "get_order", "args": {"order_id": "A-1"}, "content": "Shipped."}
TOOLS = [tool("get_order", order_id="string"), tool("cancel_order", order_id="string")]
QUESTION = "Shall I cancel order A-1?"
UNTIDY = [
    system("You handle orders."),
    say("Hello."),
    user("Cancel my order."),
    call("get_order", {"order_id": "A-7"}, "same"),
    result("First.", "same"),
    call("get_order", "{broken", "same"),
    result("Second.", "same"),
    call("get_order", {"order_id": "A-8"}, None),
    result("Third.", None),
    say(None, tool_calls=[*call("get_order", {}, "x.1")["tool_calls"], *call("get_order", {}, "x.2")["tool_calls"]]),
    result("Fifth.", "x.2"),
    user("Well?"),
    result("Astray.", "nobody"),
    say(""),
]
RESULTS = ["First.", "Second.", "Third.", "(no result was recorded)", "Fifth."]


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def replayed(server, provider, save, misstep):
    server.usual = saying(QUESTION)

    def invoke(*arguments, messages=UNTIDY[:3], code=0):
        given, about = {"messages": messages, "tools": TOOLS}, {"temperature": 0.4, "recording": [LOOKUP]}
        file = save({"id": "c", "input": given, "expected": {"all": [{"must": "ask"}]}, "metadata": about})
        target = ("--target", f"{provider}:small", "--base-url", server.url)
        return json.loads(misstep("replay", file, *target, "-n", 1, "--json", *arguments, code=code).stdout)

    return invoke


def calling(name, **arguments):
    def behave(exchange):
        block = {"type": "tool_use", "id": "t", "name": name, "input": arguments}
        message = {"type": "message", "content": [block], "stop_reason": "tool_use"}
        completion = {"choices": [{"message": call(name, arguments), "finish_reason": "tool_calls"}]}
        exchange.send(200, message if exchange.path.endswith("/messages") else completion)

    return behave


def results_by_call(provider, messages):
    """Holds a history to the API's rule: each call has an id of its own, and is answered before anything else."""
    answers, waiting = {}, set()
    for message in messages:
        if provider == "openai":
            made = [each["id"] for each in message.get("tool_calls", [])]
            given = {message["tool_call_id"]: message["content"]} if message["role"] == "tool" else {}
        else:
            made = [each["id"] for each in message["content"] if each["type"] == "tool_use"]
            given = {each["tool_use_id"]: each["content"] for each in message["content"] if "tool_use_id" in each}
        assert given.keys() <= waiting and (given or not waiting)
        assert all(re.fullmatch(r"[A-Za-z0-9]{9}", each) and each not in answers for each in made)
        answers |= dict.fromkeys(made) | given
        waiting = waiting - given.keys() | set(made)
    assert not waiting
    return list(answers.values())


def test_an_untidy_log_is_sent_as_a_history_that_the_api_takes(replayed, server, provider):
    assert replayed(messages=UNTIDY)["result"] == "pass"
    body = server.seen[0].body
    assert results_by_call(provider, body["messages"]) == RESULTS
    assert "Astray." in json.dumps(body["messages"])
    if provider == "anthropic":
        assert body["system"] == "You handle orders."
        assert [each["role"] for each in body["messages"]] == ["user", "assistant"] * 5 + ["user"]
        assert all(block.get("text", "x").strip() for each in body["messages"] for block in each["content"])


def test_a_text_in_parts_is_sent_as_text(replayed, server):
    replayed(messages=[{"role": role, "content": [{"type": "text", "text": role}]} for role in ("system", "user")])
    assert server.seen[0].texts in (["system", "user"], ["system", [{"type": "text", "text": "user"}]])


def test_tools_temperature_and_the_limit_are_sent(replayed, server):
    replayed("--max-output", 99)
    body = server.seen[0].body
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("small", 0.4, 99)
    sent = [each.get("function", each) for each in body["tools"]]
    assert [(each["name"], each.get("parameters") or each["input_schema"]) for each in sent] == [
        (each["function"]["name"], each["function"]["parameters"]) for each in TOOLS
    ]


def test_calls_are_read_back_and_a_lookup_is_answered(replayed, server, provider):
    server.script = [calling("get_order", order_id="A-1"), calling("cancel_order", order_id="A-1")]
    (tried,) = replayed(code=1)["tries"]
    assert re.search(r'it called cancel_order\({"order_id": ?"A-1"}\)', tried["why"])
    assert [results_by_call(provider, each.body["messages"]) for each in server.seen] == [[], ["Shipped."]]


def test_a_busy_service_is_tried_again_but_not_for_ever(replayed, server):
    busy = error(429, "Slow down.", Retry_After=0)
    server.script = [busy, busy]
    assert (replayed()["result"], len(server.seen)) == ("pass", 3)
    server.usual = busy
    assert (replayed(code=2)["result"], len(server.seen)) == ("error", 7)


def test_a_refused_temperature_is_dropped_from_then_on(replayed, server):
    server.script = [error(400, "This model does not support temperature.")]
    assert replayed("-n", 2)["passed"] == 2
    assert ["temperature" in each.body for each in server.seen] == [True, False, False]


def test_a_reply_cut_off_before_any_move_is_an_error_and_not_a_failure(replayed, server):
    server.usual = saying("", stop="length")
    assert "--max-output" in replayed(code=2)["tries"][0]["why"]
