from pathlib import Path

import pytest

import misstep
from misstep.store import fits
from misstep.workflows import refresh, surveying
from misstep.workflows.ingest import packing
from misstep.workflows.upkeep import forget
from tests.builder import false_refund
from tests.scale.inputs import conclusions, lines, runs, stored, untidy_folder
from tests.shop import cancellation, with_fault


@pytest.fixture
def read(small_parts, monkeypatch):
    """The id of each run that is read, as it is."""
    ids, pack = [], packing.parcel_of
    monkeypatch.setattr(packing, "parcel_of", lambda trace, packer: (ids.append(trace.id), pack(trace, packer))[1])
    return ids


def scan(given="logs", store="s.db", **options):
    return misstep.scan(given, store=store, jobs=1, **options)


def test_an_unchanged_folder_is_reported_on_and_not_read(read):
    first = scan(untidy_folder())
    read.clear()
    again = scan(tag="later")
    assert read == []
    assert (again.modes, again.problems, again.already_known) == (first.modes, first.problems, first.counts.runs)
    assert misstep.survey(store="s.db", scope=misstep.Scope(tag="later")).counts == first.counts


def test_of_a_file_that_has_grown_only_the_end_is_read(read, save):
    scan(save(*runs()))
    read.clear()
    with Path("runs.jsonl").open("a") as file:
        file.write(lines([false_refund(id="late"), "{oops"]))
    found = scan("runs.jsonl")
    assert (found.counts.runs, found.already_known, found.problems[0].line) == (121, 120, 122)
    assert len(read) < 15
    assert misstep.show("late", store="s.db").trace.source.record == 121


def test_a_twin_that_turns_up_in_an_earlier_file_is_another_run(read):
    before = scan(untidy_folder()).counts.runs
    Path("logs/0.jsonl").write_text(lines([false_refund()]))
    assert scan().counts.runs == before + 1
    scan(store="fresh.db")
    assert [trace.id for trace in stored("s.db")] == [trace.id for trace in stored("fresh.db")]


@pytest.mark.parametrize("change", ["forgotten", "regraded", "settings", "edited"])
def test_a_file_is_read_again_when_its_runs_are_no_longer_as_it_gave_them(read, save, change):
    name = save(false_refund(id="a", outcome="fail"), false_refund(id="b"))
    scan(name)
    match change:
        case "forgotten":
            forget(misstep.Scope(), store="s.db")
        case "regraded":
            scan([false_refund(id="a", outcome="pass")])
        case "settings":
            Path("misstep.toml").write_text("[tools]\neffects = {issue_refund = 'read'}\n")
        case "edited":
            Path(name).write_text(Path(name).read_text().replace("A-1001", "A-1002"))
    read.clear()
    found = scan(name)
    assert read == ["a", "b"]
    assert (found.counts.runs, found.counts.failed) == (2, 1)


def test_a_large_store_waits_for_a_tenth_more_before_it_refits_and_says_so(monkeypatch):
    monkeypatch.setattr(fits, "_FEWEST_RUNS_TO_WAIT", 100)
    concluded, conclude = [], refresh.conclude
    monkeypatch.setattr(refresh, "conclude", lambda own, *rest: (concluded.extend(own), conclude(own, *rest))[1])
    (mined,) = scan(with_fault({"extra": {"force": True}})).modes

    def add(*orders, **options):
        concluded.clear()
        return scan([cancellation(order, extra={"force": True}) for order in orders], **options)

    found = add(90, 91)
    assert ([mode.slug for mode in found.modes], len(concluded)) == ([mined.slug], 2)
    assert "learned at 120 runs, before the last 2" in found.notices[0]
    assert (add(90, refit=True).notices, len(concluded)) == ([], 122)
    assert (add(*range(100, 113)).notices, len(concluded)) == ([], 135)


def test_a_survey_that_reads_only_some_runs_has_the_same_numbers(monkeypatch):
    scan([*runs(3), *with_fault({"extra": {"force": True}}, others_fail=0.3)])
    whole = conclusions("s.db")
    monkeypatch.setattr(surveying, "_MOST_READ_WHOLE", 0)
    monkeypatch.setattr(surveying, "_READ_OF_A_MODE", 3)
    counted = conclusions("s.db")
    assert whole.unexplained
    assert whole.doubtful_items
    for mode in (*whole.every_mode, *counted.every_mode):
        assert mode.evidence
        assert mode.counterexample
        mode.evidence, mode.counterexample, mode.also_seen_as = [], None, []
    assert counted == whole


def test_a_task_with_very_many_runs_is_compared_a_part_at_a_time(monkeypatch):
    siblings = [cancellation(0, trial, lookup=trial % 9 > 0) for trial in range(150)]
    whole = scan(siblings, store=None)
    monkeypatch.setattr("misstep.store.analysis._MOST_OF_A_TASK_AT_ONCE", 20)
    monkeypatch.setattr("misstep.store.analysis._RUNS_PER_BATCH", 20)
    assert scan(siblings, store=None).traces == whole.traces
