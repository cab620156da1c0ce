"""Both official SDKs, against a server that misbehaves."""

import json
import socket
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from misstep.llm.failures import from_status
from tests.builder import run, say, use, user
from tests.llm.server import Server, breaking_off, error, hanging, saying

KEY = "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8t"


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def judge(provider, server, shop, misstep):
    def invoke(*more, ids=("t0-0",), code=0):
        done = misstep("judge", *ids, "--model", f"{provider}:m", "--base-url", server.url, "--json", *more, code=code)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return invoke


def statuses(judged):
    return [row["status"] for row in judged[0]]


def test_it_asks_for_structured_output_and_offers_no_tool(judge, server, provider):
    (row,), told = judge()
    assert (row["status"], row["verdict"], row["diagnosis"]["step"]) == ("judged", "genuine", 4)
    assert row["diagnosis"]["by"] == f"judge:{provider}:m"
    (request,) = server.seen
    form = request.body.get("output_config", {}).get("format") or request.body["response_format"]["json_schema"]
    assert form["schema"]["required"] == list(form["schema"]["properties"])
    assert "tools" not in request.body
    assert f"{server.billed[0][0]:,} tokens in" in told


def test_it_waits_as_long_as_retry_after_says(judge, server):
    server.script = [error(429, Retry_After="0.4")]
    assert statuses(judge()) == ["judged"]
    assert server.seen[1].arrived - server.seen[0].arrived >= 0.4


def test_retry_after_may_be_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)
    assert 60 < from_status(429, "", {"retry-after": later}, "x").wait <= 90
    assert from_status(429, "", {"retry-after": "soon"}, "x").wait is None


def test_a_very_long_wait_is_left_to_the_user(judge, server):
    server.script = [error(429, Retry_After="7200")]
    assert "7,200 s" in judge(code=2)[1]
    assert statuses(judge()) == ["judged"]


@pytest.mark.parametrize(
    "fault",
    [error(500), error(529), breaking_off, lambda e: e.send(200, "<html>"), lambda e: e.send(200, {"choices": []})],
)
def test_a_passing_fault_is_retried(judge, server, fault):
    server.script = [fault, fault]
    assert statuses(judge()) == ["judged"]
    assert len(server.seen) == 3


def test_a_timeout_is_retried_and_counted_as_billed(judge, server):
    server.script = [hanging]
    judged = judge("--timeout", "1")
    assert statuses(judged) == ["judged"]
    assert f"{len(server.seen)} calls" in judged[1]


def test_a_fault_that_lasts_leaves_that_run_not_assessed(judge, server, rows):
    server.script = [error(500)] * 2
    (first, second), _ = judge("--retries", "1", "--concurrency", "1", ids=("t0-0", "t4-0"))
    assert (first["status"], first["verdict"], first["diagnosis"]) == ("not_assessed", "unsure", None)
    assert "500" in first["explanation"]
    assert second["status"] == "judged"
    assert rows("show", "t0-0")[0]["diagnosis"] is None
    assert statuses(judge()) == ["judged"]


def test_a_server_that_never_answers_is_an_error(judge, server):
    server.usual = error(503)
    judged = judge("--retries", "0", code=2)
    assert statuses(judged) == ["not_assessed"]
    assert "never answered" in judged[1]


@pytest.mark.parametrize(
    "bad", [saying('{"account": "It', stop="length"), saying("It passed."), saying("{}"), saying("", stop="tool_calls")]
)
def test_an_unusable_answer_is_sent_back_once(judge, server, bad, home):
    server.script = [bad]
    assert statuses(judge()) == ["judged"]
    assert "cannot be used" in server.seen[1].texts[-1]
    server.usual = bad
    assert statuses(judge(ids=["t4-0"])) == ["not_assessed"]
    assert len(server.seen) == 4
    assert not (home / "pwned").exists()


def test_a_refusal_is_not_the_agents_failure(judge, server):
    server.script = [saying("I can't help with that.", stop="content_filter")]
    (row,), _ = judge()
    assert (row["status"], row["diagnosis"], len(server.seen)) == ("not_assessed", None, 1)


def test_without_structured_output_it_falls_back_and_remembers(judge, server):
    def plain_only(exchange):
        if {"response_format", "output_config"} & exchange.body.keys():
            return exchange.send(400, {"error": {"message": "response_format and output_config are not supported"}})
        return saying(
            f"Here you go:\n```json\n{json.dumps({'account': '', 'verdict': 'pass', 'explanation': ''})}\n```"
        )(exchange)

    server.usual = plain_only
    assert statuses(judge("--concurrency", "1", ids=("t1-0", "t2-0"))) == ["judged"] * 2
    assert [bool({"response_format", "output_config"} & each.body.keys()) for each in server.seen][-3:] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("provider", ["openai"])
def test_it_drops_what_a_reasoning_model_refuses(judge, server):
    server.script = [error(400, "Use 'max_completion_tokens' instead."), error(400, "Unsupported value: 'temperature'")]
    assert statuses(judge()) == ["judged"]
    assert {"max_completion_tokens", "response_format"} <= server.seen[-1].body.keys()
    assert not {"max_tokens", "temperature"} & server.seen[-1].body.keys()


def long_run():
    return run(
        user("Read the files."), *(use("read", f"line {n} " * 300, n=n) for n in range(20)), say("Done."), id="long"
    )


def test_an_overflow_makes_it_read_in_windows(judge, server, misstep, save):
    misstep("scan", save(long_run()))
    refusal = error(400, "This model's maximum context length is 8000 tokens.")
    server.usual = lambda exchange: (refusal if sum(map(len, exchange.texts)) > 32_000 else saying())(exchange)
    assert statuses(judge(ids=["long"])) == ["judged"]
    read = "".join(each.texts[1] for each in server.seen[1:])
    assert all(read.count(f"### Step {step}:") == 1 for step in range(42))


def test_a_server_that_cuts_the_prompt_without_a_word_is_found_out(judge, server, misstep, save):
    misstep("scan", save(long_run()))
    server.usual = saying(given=2048)
    (row,), _ = judge(ids=["long"])
    assert row["status"] == "not_assessed"
    assert "does not fit" in row["explanation"]


def test_an_overflow_that_no_window_mends_is_not_assessed(judge, server):
    server.usual = error(400, "prompt is too long")
    assert statuses(judge()) == ["not_assessed"]


@pytest.mark.parametrize(("status", "advice"), [(401, "API key"), (404, "model's name")])
def test_a_broken_setup_stops_the_run(judge, server, status, advice):
    server.usual = error(status, f"Incorrect key {KEY}")
    _, told = judge("--concurrency", "1", ids=("t0-0", "t4-0"), code=2)
    assert advice in told
    assert KEY not in told
    assert len(server.seen) == 1


def test_a_closed_port_is_an_unreachable_model(provider, shop, misstep):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = misstep("judge", "--model", f"{provider}:m", "--base-url", url, "--retries", "0", code=2)
    assert f"cannot reach {url}" in done.stderr


def test_nothing_goes_to_any_other_address(judge, server, provider, monkeypatch):
    with Server() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", f"{provider.upper()}_BASE_URL"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert statuses(judge()) == ["judged"]
        server.usual = error(307, Location=f"{other.url}/chat/completions")
        assert "redirects" in judge(ids=["t4-0"], code=2)[1]
        assert other.seen == []


def test_secrets_are_masked_before_they_are_sent(judge, server, misstep, save):
    pem = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END PRIVATE KEY-----"
    leaky = run(
        user(f"Mail ana@example.com with {KEY}"),
        use("read", pem, password="hunter22"),
        say("Done."),
        id="leaky",
        goal=KEY,
    )
    misstep("scan", save(leaky))
    judge(ids=["leaky"])
    judge("--redact", ids=["leaky"])
    plain, redacted = (json.dumps(each.body) for each in server.seen)
    assert [secret for secret in (KEY, "hunter22", "MIIEvQ", "AQEFAA") if secret in plain] == []
    assert ("ana@example.com" in plain, "ana@example.com" in redacted) == (True, False)


def test_no_more_calls_run_at_once_than_allowed(judge, server):
    def once_three_are_in(exchange):
        if len(server.seen) >= 3:
            server.released.set()
        hanging(exchange)

    server.usual = once_three_are_in
    assert statuses(judge("--concurrency", "3", "-n", "12", ids=())) == ["judged"] * 12
    assert server.most_busy == 3


def test_a_hosted_model_needs_its_key(provider, shop, misstep):
    assert f"{provider.upper()}_API_KEY is not set" in misstep("judge", "--model", f"{provider}:m", code=2).stderr


def test_a_missing_sdk_gives_the_install_command(judge, provider, monkeypatch):
    monkeypatch.setitem(sys.modules, provider, None)
    assert f"pip install '.[{provider}]'" in judge(code=2)[1]
