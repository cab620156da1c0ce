import gzip
import json

import pytest

from misstep.formats import limits
from tests.builder import false_refund, good_refund, run, say, system, user


@pytest.fixture
def converted(misstep):
    def convert(*arguments):
        done = misstep("convert", *arguments)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    return convert


def outcomes(traces):
    return [trace.get("outcome") for trace in traces]


def test_outcomes_from_a_separate_table(converted, save, home):
    (home / "grades.csv").write_text("id;passed\na;no\nb;yes\nghost;yes\n")
    traces, said = converted(save(*(good_refund(id=name) for name in "abc")), "--outcomes", "grades.csv")
    assert outcomes(traces) == ["fail", "pass", None]
    assert "1 of its 3 ids match no run: ghost" in said


def test_columns_that_only_the_outcomes_have_do_not_upset_a_table_of_traces(converted, home):
    (home / "runs.csv").write_text("id,input,output\n1,Hi,Hello\n")
    (home / "grades.csv").write_text("k,gut,judge\n1.0,True,0.2\n")
    traces, said = converted("runs.csv", "--outcomes", "grades.csv", "--column", "id=k", "--column", "outcome=gut")
    assert (outcomes(traces), said) == (["pass"], "")


def test_any_numeric_field_can_be_named_as_the_score(converted, save):
    file = save(good_refund(quality=0.9), good_refund(quality="0.2"))
    assert outcomes(converted(file, "--score", "quality", "--pass-at", 0.5)[0]) == ["pass", "fail"]


def test_an_invalid_run_gets_no_outcome_from_a_score(converted, save):
    file = save(good_refund(scores={"q": 0}), good_refund(scores={"q": 0}, invalid="no mock"))
    assert outcomes(converted(file, "--score", "q")[0]) == ["fail", None]


SCORED = [
    good_refund(scores={"helpful": 0.9, "toxic": 0}),
    good_refund(scores={"helpful": 0.4, "toxic": 0}),
    good_refund(),
]


def test_scores_give_no_outcome_until_one_is_chosen(converted, save):
    traces, said = converted(save(*SCORED))
    assert (outcomes(traces), "scores (helpful, toxic) and no outcome" in said) == ([None] * 3, True)
    traces, said = converted("runs.jsonl", "--score", "helpful", "--pass-at", 0.5)
    assert outcomes(traces) == ["pass", "fail", None]
    assert "2 of 3 runs follow the score helpful: 0.5 or more passes" in said


def test_a_reward_that_became_the_outcome_is_named(misstep, save):
    assert "follow the score reward" in misstep("scan", save(good_refund(reward=1))).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--score helpfull", "The scores are helpful, toxic"),
        ("--pass-at 0.5", "Name one with --score"),
        ("--format langfus", "Did you mean langfuse?"),
        ("--format langfuse", "not shaped as langfuse records are"),
        ("--column content", "such as content=Utterance"),
    ],
)
def test_options_that_cannot_be_followed(misstep, save, options, message):
    assert message in misstep("convert", save(*SCORED), *options.split(), code=2).stderr


def test_a_sample_is_seeded_and_does_not_depend_on_the_order(rows, converted, misstep, save):
    runs = [false_refund(id=str(number)) for number in range(40)]

    def drawn(traces, seed):
        return {trace["id"] for trace in converted(save(*traces), "--sample", 10, "--seed", seed)[0]}

    assert drawn(runs, 1) == drawn(runs[::-1], 1) != drawn(runs, 2)
    assert "10 of 40 runs, drawn at random" in misstep("scan", "runs.jsonl", "--sample", 10).stderr
    assert len(rows("traces")) == 10


def test_strict_turns_anything_unread_into_exit_2(misstep, save, home):
    save(good_refund(), name="logs/runs.jsonl")
    misstep("scan", "logs", "--strict")
    (home / "logs" / "notes.txt").write_text("Remember the milk")
    assert "notes.txt" in misstep("scan", "logs").stderr
    assert "notes.txt" in misstep("scan", "logs", "--strict", code=2).stderr


def test_unrelated_files_do_not_hide_a_broken_line(misstep, save, home):
    save(good_refund(), name="logs/a.jsonl")
    for number in range(30):
        (home / "logs" / f"note{number}.txt").write_text("Remember the milk")
    (home / "logs" / "z.jsonl").write_text((home / "logs" / "a.jsonl").read_text() + '{"messages": [')
    warned = misstep("scan", "logs").stderr
    assert "z.jsonl:2" in warned
    assert "27 more" in warned


@pytest.mark.parametrize("repeats_history", [True, False])
def test_the_turns_of_a_session_join_on_request(converted, save, repeats_history):
    first, second = [system("s"), user("Yes?"), say("One.")], [user("Yes?"), say("One.")]
    later = run(first if repeats_history else first[0], second, session="s1", started_at="2026-01-02", outcome="fail")
    file = save(later, run(first, session="s1", started_at="2026-01-01", outcome="pass"), good_refund(id="alone"))
    apart, said = converted(file)
    assert (len(apart), "--join-sessions" in said) == (3, True)
    alone, joined = converted(file, "--join-sessions")[0]
    assert (alone["id"], joined["id"], joined["outcome"], joined["messages"]) == ("alone", "s1", "fail", first + second)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"messages": "' + b"x" * 9000 + b'"}', "line 1 is over"),
        (gzip.compress(b" \n" * 50_000), "unpacks to far more"),
        (b"\n" * 5000 + b"{}", "blank lines in a row"),
        (b"[\n" + b"1,\n" * 9000 + b"1]", "Save it as JSON Lines"),
        (b"[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_by_name(misstep, home, monkeypatch, data, message):
    for name, value in {"LARGEST_RECORD": 8000, "LARGEST_DOCUMENT": 20_000, "MOST_BLANK_LINES": 1000}.items():
        monkeypatch.setattr(limits, name, value)
    (home / "big").write_bytes(data)
    assert message in misstep("scan", "big", code=2).stderr
