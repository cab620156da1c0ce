"""The estimate, the cache, the budget, and going on after an interruption."""

import signal
import subprocess
import sys
import time

import pytest

from tests.llm.server import hanging, saying


@pytest.fixture
def model(server, shop):
    return ["--model", "openai:m", "--base-url", server.url]


def tokens(server):
    return sum(map(sum, server.billed))


def test_a_dry_run_sends_and_stores_nothing_and_comes_close(model, server, rows):
    (estimate,) = rows("judge", *model, "--dry-run", "--price", "3,15")
    assert server.seen == []
    rows("judge", *model)
    given = sum(count for count, _ in server.billed)
    assert (estimate["calls"], estimate["address"]) == (len(server.seen), server.url)
    assert given <= estimate["input_tokens"] <= 1.25 * given
    assert estimate["cost"] == pytest.approx(
        (estimate["input_tokens"] * 3 + estimate["output_tokens"] * 15) / 1e6, 0.01
    )
    (again,) = rows("judge", *model, "--dry-run")
    assert (again["calls"], again["cached"], again["cost"]) == (0, 20, None)


def test_a_hosted_model_is_priced_with_no_key(shop, rows):
    (estimate,) = rows("discover", "--model", "openai:gpt-4o", "--dry-run")
    assert estimate["cost"] > 0
    assert estimate["address"] == "https://api.openai.com/v1"


def test_the_same_question_is_not_paid_for_twice(model, server, rows):
    first = rows("judge", *model)
    assert rows("judge", *model) == first
    assert rows("judge", first[0]["id"], *model) == first[:1]
    assert len(server.seen) == 20
    rows("judge", first[0]["id"], *model, "--fresh")
    assert len(server.seen) == 21


@pytest.mark.parametrize("budget", [0, 15_000, 24_000, 40_000])
def test_the_budget_is_never_passed_however_often_it_is_run(model, server, rows, budget):
    for _ in range(3):
        judged = rows("judge", *model, "--budget-tokens", budget, "--concurrency", "8")
    assert tokens(server) <= budget
    assert sum(row["status"] == "judged" for row in judged) == len(server.seen) < 20
    assert bool(server.seen) == (budget > 16_000)
    assert judged[-1]["explanation"] == "The budget was reached first."
    assert {row["status"] for row in rows("judge", *model)} == {"judged"}
    assert len(server.seen) == 20


def test_the_budget_holds_when_every_byte_is_a_token_and_every_reply_runs_to_its_limit(model, server, misstep):
    def costly(exchange):
        saying("x" * (4 * exchange.body["max_tokens"] - 4), stop="length", given=sum(map(len, exchange.texts)))(
            exchange
        )

    server.usual = costly
    done = misstep("discover", *model, "--budget", "0.5", "--price", "3,15")
    assert 0.3 < sum(3 * given + 15 * made for given, made in server.billed) / 1e6 <= 0.5
    assert "could have passed the budget" in " ".join(done.stdout.split())


def test_a_budget_in_dollars_needs_a_price(model, misstep, server):
    assert "--price" in misstep("judge", *model, "--budget", "1", code=2).stderr
    assert server.seen == []


@pytest.mark.parametrize("command", ["judge", "discover"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_goes_on_without_paying_twice(model, server, misstep, command, ending):
    server.script = [saying()] * 5 + [hanging] * 2
    arguments = [command, *model, "--concurrency", "2"]
    with subprocess.Popen([sys.executable, "-m", "misstep", *arguments], stderr=subprocess.DEVNULL) as process:
        while len(server.seen) < 7 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(ending)
        if ending == signal.SIGINT:
            server.released.set()
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    told = misstep(*arguments).stderr
    prompts = [tuple(each.texts) for each in server.seen]
    # A kill loses the two replies that were on their way. They still count as spent.
    assert len(prompts) - len(set(prompts)) == (0 if ending == signal.SIGINT else 2)
    assert f"{len(prompts)} calls" in told


def test_a_second_process_is_refused_a_job_that_is_under_way(model, server, misstep):
    server.script = [hanging]
    arguments = ["judge", "t0-0", *model]
    with subprocess.Popen([sys.executable, "-m", "misstep", *arguments], stdout=subprocess.DEVNULL) as process:
        while not server.seen and process.poll() is None:
            time.sleep(0.02)
        told = misstep(*arguments, code=2).stderr
        server.released.set()
    assert ("another misstep process" in told, process.returncode, len(server.seen)) == (True, 0, 1)
