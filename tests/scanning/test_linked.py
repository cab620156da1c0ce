"""Folders whose runs lie in several files. A later scan parses few of them, and ends as a first scan does."""

import json
import random
from pathlib import Path
from unittest import mock

import pytest

from misstep.formats import files, portions
from misstep.scanning.ingest import sources
from tests.builder import say, user
from tests.formats import test_claude_code as claude
from tests.formats.story import AS_SPANS, START, gen_ai, otlp, otlp_span, span_tree
from tests.formats.test_model_calls import exported, spelled
from tests.formats.test_openhands import V0
from tests.scanning.inputs import stored


@pytest.fixture
def parsed(monkeypatch):
    """The name of each file whose records are parsed, as they are."""
    names, records, read = [], files.Files.records, portions._read
    monkeypatch.setattr(files.Files, "records", lambda self, name: (names.append(name), records(self, name))[1])
    monkeypatch.setattr(portions, "_read", lambda name, *rest: (names.append(name), read(name, *rest))[1])
    monkeypatch.setattr(sources, "_SECONDS_TO_SETTLE", -1)
    return names


@pytest.fixture
def rescan(misstep, parsed):
    """Gives the files that it parsed, having checked that it stores and says what a first scan does."""

    def scan(store, options):
        done = misstep("scan", "logs", "--store", store, "--jobs", 1, "--json", *options)
        runs = stored(store)
        for run in runs:
            # A run that has not changed keeps the place where it was first found.
            run.source = None
        modes = [json.loads(line) | {"trend": None} for line in done.stdout.splitlines()]
        return runs, modes, done.stderr

    def again(*options):
        parsed.clear()
        later, names = scan("kept.db", options), sorted({name.removeprefix("logs/") for name in parsed})
        assert later == scan("new.db", options)
        Path("new.db").unlink()
        return names

    return again


def spans(number, **attributes):
    """The root is first."""
    return [otlp([otlp_span(span, gen_ai(span) | attributes, f"{number + 1:032x}")]) for span in span_tree()]


def session(name):
    return claude.chain(
        claude.prompt(f"Do {name}."), claude.reply("Done.", stop="end_turn"), prefix=name, sessionId=name
    )


def append(name, *records):
    with Path(name).open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def test_a_new_file_of_spans_is_read_with_those_that_share_its_trace(rescan, save):
    for number in range(8):
        save(*spans(number), name=f"logs/{number}.jsonl")
    save(*spans(8)[4:], name="logs/early.jsonl")
    save(spans(9)[0], name="logs/root.jsonl")
    assert len(rescan()) == 10
    assert rescan() == []
    save(*spans(10), name="logs/new.jsonl")
    assert rescan() == ["new.jsonl"]
    save(*spans(8)[:4], name="logs/late.jsonl")
    assert rescan() == ["early.jsonl", "late.jsonl"]
    append("logs/3.jsonl", *spans(9)[1:])
    assert rescan() == ["3.jsonl", "root.jsonl"]
    assert (rescan(), len(stored("kept.db"))) == ([], 11)


def test_of_a_rotated_log_only_the_end_is_read_and_removing_its_start_loses_nothing(rescan, save, misstep):
    def rotate(number):
        save(*(spans(number - 1)[3:] if number else ()), *spans(number)[:3], name=f"logs/{number}.jsonl")

    for number in range(8):
        rotate(number)
    rescan()
    rotate(8)
    assert rescan() == ["6.jsonl", "7.jsonl", "8.jsonl"]
    before = stored("kept.db")
    Path("logs/0.jsonl").unlink()
    misstep("scan", "logs", "--store", "kept.db")
    assert stored("kept.db") == before


@pytest.mark.parametrize("name", ["langsmith", "braintrust", "openai agents"])
def test_spans_may_come_one_file_at_a_time(rescan, save, name):
    save(*session("other"), name="logs/other.jsonl")
    rescan()
    for number, record in enumerate(AS_SPANS[name]):
        save(record, name=f"logs/{number:02}.jsonl")
        assert "other.jsonl" not in rescan()


@pytest.mark.parametrize("seed", [0, 2])
def test_spans_may_be_scattered_over_files_that_grow(rescan, seed):
    """More spans can make a run shorter, so its length does not say which reading is the better."""
    chance, records = random.Random(seed), [record for number in range(3) for record in spans(number)]
    chance.shuffle(records)
    Path("logs").mkdir()
    append("logs/0.jsonl", *spans(9))
    for start in range(0, len(records), 2):
        append(f"logs/{chance.randrange(5)}.jsonl", *records[start : start + 2])
        rescan()
    assert [len(run.messages) for run in stored("kept.db")] == [7] * 4


def test_model_calls_that_are_each_a_trace_join_across_files(rescan, save):
    def call(name, start, history, reply):
        said = spelled("input", *history) | spelled("output", reply) if reply else {}
        (span,) = exported((START + start, said), has_root=False)["resourceSpans"][0]["scopeSpans"][0]["spans"]
        save(otlp([span | {"traceId": f"{int(start * 10):032x}"}]), name=f"logs/{name}.jsonl")

    turns = [user("Water bed A."), say("Done."), user("And B."), say("Done too."), user("Thanks."), say("Gladly.")]
    call("other", 20, [user("Hello.")], say("Hi."))
    call("third", 6, turns[:5], turns[5])
    call("echo", 4.5, [], None)
    rescan()
    call("first", 2, turns[:1], turns[1])
    assert rescan() == ["first.jsonl", "third.jsonl"]
    call("second", 4, turns[:3], turns[3])
    assert rescan() == ["echo.jsonl", "first.jsonl", "second.jsonl", "third.jsonl"]
    assert sorted(len(run.messages) for run in stored("kept.db")) == [2, 6]


def test_a_session_is_read_with_its_subagents_and_the_file_that_it_resumes(rescan, save):
    for name in "abc":
        save(*session(name), name=f"logs/{name}.jsonl")
    save(*claude.delegating(toolUseResult={"agentId": "a1"}), name="logs/s.jsonl")
    rescan()
    child = claude.chain(claude.prompt("Count."), claude.reply("3"), prefix="x", isSidechain=True, agentId="a1")
    save(*child, name="logs/s/agent-a1.jsonl")
    assert rescan() == ["s.jsonl", "s/agent-a1.jsonl"]
    save({"agentType": "Explore"}, name="logs/s/agent-a1.meta.json")
    assert rescan() == ["s.jsonl", "s/agent-a1.jsonl", "s/agent-a1.meta.json"]
    said = (claude.prompt("Do b."), claude.reply("Done.", stop="end_turn"), claude.prompt("More."))
    save(*claude.chain(*said, prefix="b", sessionId="b2"), name="logs/b2.jsonl")
    assert rescan() == ["b.jsonl", "b2.jsonl"]
    assert ([run.id for run in stored("kept.db")], rescan()) == (["a", "b2", "c", "s"], [])


def test_a_file_that_is_written_afresh_takes_no_run_away(rescan, save, misstep):
    save(*session("a"), name="logs/latest.jsonl")
    rescan()
    save(*session("bb"), name="logs/latest.jsonl")
    misstep("scan", "logs", "--store", "kept.db")
    assert [run.id for run in stored("kept.db")] == ["a", "bb"]


def test_a_record_that_spoils_a_file_takes_no_run_away(rescan, save, misstep):
    save(*session("a"), name="logs/a.jsonl")
    save(*spans(0), name="logs/spans.jsonl")
    rescan()
    append("logs/spans.jsonl", *spans(0)[:1])
    with mock.patch("misstep.formats.spans.pool.assemble", side_effect=ValueError):
        assert "cannot be put together" in misstep("scan", "logs", "--store", "kept.db").stderr
    assert len(stored("kept.db")) == 2


def test_a_folder_of_events_is_read_alone_and_its_twin_is_another_run(rescan, save):
    def write(folder, events):
        for event in events:
            save(event, name=f"logs/{folder}/events/{event['id']}.json")

    write("a", V0)
    write("b", V0[:3])
    rescan()
    write("c", V0[:1])
    assert rescan() == ["c/events/0.json"]
    write("0", V0)
    assert {name[0] for name in rescan()} == {"0", "a"}
    assert (len(stored("kept.db")), rescan()) == (4, [])


def test_a_trial_is_read_with_its_own_folder_and_not_the_whole_job(rescan, save):
    def trial(name):
        steps = [{"step_id": 1, "source": "user", "message": name}, {"step_id": 2, "source": "agent", "message": "Hi"}]
        save({"schema_version": "ATIF-v1.2", "agent": {}, "steps": steps}, name=f"logs/{name}/agent/trajectory.json")
        save({"trial_name": name, "verifier_result": {"rewards": {"reward": 1}}}, name=f"logs/{name}/result.json")
        save(*session(name), name=f"logs/{name}/agent/raw.jsonl")
        save({"latest": name}, name="logs/result.json")

    trial("a")
    trial("b")
    rescan()
    trial("c")
    assert rescan() == ["c/agent/trajectory.json", "c/result.json"]
    assert [(run.id, run.outcome) for run in stored("kept.db")] == [(name, "pass") for name in "abc"]


def test_sessions_are_joined_and_scores_applied_without_reading_the_rest(rescan, save):
    def turn(name, session, **fields):
        said = [user(f"Do {name}."), say("Done.")]
        save(
            {"id": name, "session": session, "started_at": f"2026-01-0{name[1]}", "messages": said} | fields,
            name=f"logs/{name}.jsonl",
        )

    options = ("--join-sessions", "--score", "tone", "--pass-at", "0.5")
    turn("a1", "a", scores={"tone": 0.9})
    turn("a3", "a")
    turn("b1", "b", scores={"tone": 0.9})
    rescan(*options)
    turn("c1", "c")
    assert rescan(*options) == ["c1.jsonl"]
    turn("a2", "a", scores={"tone": 0.1})
    assert rescan(*options) == ["a1.jsonl", "a2.jsonl", "a3.jsonl"]
    assert [(run.id, run.outcome) for run in stored("kept.db")] == [("a", "fail"), ("b", "pass"), ("c", None)]


def test_two_copies_of_a_session_are_not_read_again(rescan, save):
    for name in ("a", "copy"):
        save(*session("a"), name=f"logs/{name}.jsonl")
    assert [rescan(), rescan()] == [["a.jsonl", "copy.jsonl"], []]
