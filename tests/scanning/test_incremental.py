from pathlib import Path
from unittest import mock

import pytest

import misstep
from misstep.baseline import tables
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.modes import surveying
from misstep.modes.opening import open_store
from misstep.scanning import refreshing as refresh
from misstep.scanning.conclusion import Concluder
from misstep.scanning.ingest import local, packing
from misstep.scanning.ingest.writer import ScanWriter
from misstep.store.database import store_path
from misstep.upkeep.forgetting import forget
from misstep.upkeep.tables import Upkeep
from tests.builder import false_refund
from tests.formats.story import gen_ai, otlp_of
from tests.scanning.inputs import conclusions, lines, runs, stored, untidy_folder
from tests.shop import cancellation, with_fault


@pytest.fixture
def read(small_parts, monkeypatch):
    """The id of each run that is read, as it is."""
    ids, pack = [], packing.pack_run
    monkeypatch.setattr(packing, "pack_run", lambda trace, packer: (ids.append(trace.id), pack(trace, packer))[1])
    return ids


def scan(given="logs", store="s.db", **options):
    return misstep.scan(given, store=store, jobs=1, **options)


def test_an_unchanged_folder_is_reported_on_and_not_read(read, monkeypatch):
    first = scan(untidy_folder())
    read.clear()
    monkeypatch.setattr(local, "blocks_of", lambda raw: read.append(raw.name))
    again = scan(tag="later")
    assert read == []
    assert (again.modes, again.problems, again.already_known) == (first.modes, first.problems, first.counts.runs)
    assert misstep.survey(store="s.db", scope=Scope(tag="later")).counts == first.counts


def test_where_a_scan_is_started_from_does_not_matter(read, home, monkeypatch):
    folder, store = home / untidy_folder(), home / "s.db"
    scan(folder, store)
    read.clear()
    monkeypatch.chdir(folder)
    assert (scan(folder, store).already_known > 120, read) == (True, [])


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
            forget(Scope(), store="s.db")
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
    monkeypatch.setattr(tables, "_FEWEST_RUNS_TO_WAIT", 100)
    concluded, conclude = [], Concluder.conclude
    monkeypatch.setattr(Concluder, "conclude", lambda own, batch: concluded.extend(batch.runs) or conclude(own, batch))
    (mined,) = scan(with_fault({"extra": {"force": True}})).modes

    def add(*orders, **options):
        concluded.clear()
        return scan([cancellation(order, extra={"force": True}) for order in orders], **options)

    found = add(90, 91)
    assert ([mode.slug for mode in found.modes], len(concluded)) == ([mined.slug], 2)
    assert "learned at 120 runs, before the last 2" in found.notices[0]
    assert (add(90, refit=True).notices, len(concluded)) == ([], 122)
    assert (add(*range(100, 113)).notices, len(concluded)) == ([], 135)


def test_a_small_agent_in_a_large_store_waits_too(monkeypatch):
    monkeypatch.setattr(tables, "_FEWEST_RUNS_TO_WAIT", 100)
    scan([*with_fault({"extra": {"force": True}}), *(false_refund(f"A-{n}", agent="small") for n in range(1000, 1030))])
    (notice,) = scan([false_refund("A-2000", agent="small")]).notices
    assert "are as learned at 30 runs, before the last 1" in notice


def test_a_survey_that_reads_only_some_runs_has_the_same_numbers(monkeypatch):
    scan([*runs(3), *with_fault({"extra": {"force": True}}, others_fail=0.3)])
    whole = conclusions("s.db")
    monkeypatch.setattr(surveying, "_TROUBLED_RUNS_READ", 3)
    monkeypatch.setattr("misstep.modes.describe._CLEAN_RUNS_READ", 3)
    counted = conclusions("s.db")
    assert whole.unexplained
    assert whole.doubtful_items
    assert all(mode.counterexample for mode in whole.every_mode)
    for mode in (*whole.every_mode, *counted.every_mode):
        assert mode.evidence
        mode.counterexample, mode.also_seen_as = None, []
    assert counted == whole


def test_a_task_with_very_many_runs_is_compared_a_part_at_a_time(monkeypatch):
    siblings = [cancellation(0, trial, lookup=trial % 9 > 0) for trial in range(150)]
    whole = scan(siblings, store=None)
    monkeypatch.setattr("misstep.modes.tables.assessments._MOST_OF_A_TASK_AT_ONCE", 20)
    monkeypatch.setattr("misstep.modes.tables.assessments._RUNS_PER_BATCH", 20)
    assert scan(siblings, store=None).traces == whole.traces


def test_a_score_beside_the_input_is_read_again_when_it_comes_or_changes(read):
    steps = [{"step_id": 1, "source": "user", "message": "Hi"}, {"step_id": 2, "source": "agent", "message": "Hello"}]
    trajectory, reward = Path("trial/agent/trajectory.json"), Path("trial/verifier/reward.txt")
    for file in (trajectory, reward):
        file.parent.mkdir(parents=True)
    trajectory.write_text(lines([{"schema_version": "ATIF-v1.2", "session_id": "s", "agent": {}, "steps": steps}]))
    assert scan(trajectory).traces[0].outcome is None
    for text, outcome in (("0", "fail"), ("1.0", "pass")):
        reward.write_text(text)
        assert scan(trajectory).traces[0].outcome == outcome
    read.clear()
    assert (scan(trajectory).already_known, read) == (1, [])


def test_the_later_of_two_files_keeps_the_last_word_on_an_outcome(read, save):
    save(false_refund(id="a", outcome="fail"), name="logs/1.jsonl")
    save(false_refund(id="a", outcome="pass"), name="logs/2.jsonl")
    assert [scan().traces[0].outcome for _ in range(3)] == ["pass"] * 3


def test_a_run_that_was_kept_for_its_label_counts_again_once_it_is_scanned(read, save, misstep, rows):
    name = save(false_refund(id="a"))
    scan(name, store=store_path())
    Path("labels.csv").write_text("trace,reviewer,verdict\na,ana,genuine\n")
    misstep("label", "labels.csv")
    assert forget(Scope()).spared == rows("store", "info")[0]["spared"] == 1
    scan(name, store=store_path())
    assert rows("store", "info")[0]["spared"] == 0


def test_notes_on_scores_and_sessions_are_those_of_the_whole_input_every_time(read, save):
    scored = [false_refund(f"A-{n}", id=f"a{n}", reward=n % 2) for n in range(40)]
    save(*scored[:5], false_refund(id="turn-1", session="s", scores={"tone": 0.5}), name="logs/1.jsonl")
    save(*scored[5:], false_refund(id="turn-2", session="s"), *otlp_of(gen_ai), name="logs/2.jsonl")
    notices = []
    list(misstep.convert("logs", on_notice=notices.append))
    assert len(notices) == 3
    assert [scan().notices[:3] for _ in range(2)] == [notices] * 2


def test_a_mended_file_that_gives_no_run_of_its_own_loses_its_problem(read, save):
    save(*otlp_of(gen_ai), name="logs/1.jsonl")
    Path("logs/2.jsonl").write_text("{cut")
    scan()
    save(*otlp_of(gen_ai), name="logs/2.jsonl")
    assert scan().problems == []
    with open_store(Path("s.db")) as held:
        assert held.problems() == []


def test_runs_that_are_forgotten_during_a_scan_do_not_stop_it(read, save):
    name = save(*runs())
    scan(name)
    recall = ScanWriter.recall

    def recall_then_forget(*arguments):
        if found := recall(*arguments):
            with open_store(Path("s.db")) as held:
                Upkeep(held).forget(found.keys[:1])
        return found

    with mock.patch.object(ScanWriter, "recall", recall_then_forget):
        assert 100 < scan(name, tag="again").counts.runs < 120
    assert scan(name).counts.runs == 120


def test_only_the_store_s_own_files_are_left_out(save):
    save(false_refund(), name="runs-1/a.jsonl")
    save(false_refund("B-1"), name="runs-2.jsonl")
    scan("runs-2.jsonl", store="runs")
    found = scan(".", store="runs")
    assert (found.counts.runs, found.problems) == (2, [])


def test_a_converted_run_may_name_a_source_that_cannot_be_looked_at():
    source = {"file": "x" * 300, "record": 1, "derived_id": True}
    assert scan([false_refund(id="a", source=source)]).counts.runs == 1


def test_a_conclusion_drawn_before_a_regrade_does_not_undo_it():
    scan([false_refund(id="a", outcome="fail")])
    with open_store(Path("s.db")) as held:
        (batch,) = refresh.batches_of(held, [], held.groups.agents())
        stale = refresh.learn(held, Settings(), held.groups.agents()).concluder.conclude(batch)
        scan([false_refund(id="a", outcome="pass")])
        with held.writing():
            held.analysis.conclude(stale)
    assert misstep.survey(store="s.db").traces[0].outcome == "pass"
