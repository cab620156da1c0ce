import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import misstep
from misstep.store import database
from misstep.store.migrations import MIGRATIONS, Migration
from tests.builder import broken_promise, false_refund, good_refund, run, say, user

STORE = "store.db"


def scan(traces, **options):
    return misstep.scan(traces, store=STORE, **options)


def ids():
    return sorted(trace.id for trace in misstep.survey(store=STORE).traces)


def dump():
    with closing(sqlite3.connect(STORE)) as connection:
        return list(connection.iterdump())


def test_scanning_the_same_input_twice_changes_nothing(save):
    file = save(false_refund(id="a"), good_refund(id="a"), false_refund(), false_refund(), {"messages": 1})
    os.utime(file, (0, 0))
    first, before = scan(file, tag="v1"), dump()
    second = scan(file, tag="v1")
    assert dump() == before
    assert (second.modes, second.traces, second.already_known) == (first.modes, first.traces, 4)


def test_a_different_run_under_a_taken_id_gets_a_suffix():
    scan([false_refund(id="a"), good_refund(id="a")])
    plain, suffixed = ids()
    assert (plain, suffixed[:2], misstep.show(suffixed, store=STORE).trace.source_id) == ("a", "a~", "a")


def test_the_same_messages_are_different_runs_under_other_ids_or_models():
    scan([false_refund(id="a", model="x"), false_refund(id="b", model="x"), false_refund(id="a", model="y")])
    assert len(ids()) == 3


@pytest.mark.parametrize("named", [{"id": "a"}, {}])
def test_a_run_that_has_grown_replaces_its_earlier_part(save, named):
    start = broken_promise(**named)
    (before,) = scan(save(start)).traces
    (after,) = scan(save(run(start["messages"], say("It is in Leeds."), **named))).traces
    assert (ids(), before.diagnosis.kind, after.diagnosis) == ([before.id], "ended_on_promise", None)
    assert scan(save(start)).traces[0].steps == after.steps == 5


def test_runs_with_no_id_keep_theirs_when_the_file_is_reordered_or_copied(save):
    runs = [false_refund(), good_refund(), false_refund()]
    scan(save(*runs))
    before = ids()
    scan(save(*runs[1:], runs[0]))
    scan(save(*runs, name="copy.jsonl"))
    assert ids() == before
    assert len(before) == 3


def test_an_outcome_can_arrive_later_and_is_not_lost_to_an_export_without_it():
    outcomes = [scan(good_refund(id="a", **graded)).traces[0].outcome for graded in ({}, {"outcome": "fail"}, {})]
    assert outcomes == [None, "fail", "fail"]


def test_a_run_is_assessed_again_when_the_settings_change(home):
    assert scan(good_refund(id="a")).traces[0].diagnosis is None
    (home / "misstep.toml").write_text("[tools]\nforbidden = ['issue_refund']")
    assert scan(good_refund(id="a")).traces[0].diagnosis.kind == "tool_not_allowed"


def test_scans_at_the_same_time_lose_nothing():
    batches = [[run(user("Hi"), say("Hello"), id=f"{batch}-{n}") for n in range(30)] for batch in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(scan, batches))
    assert len(ids()) == 120


def test_later_migrations_run_in_order_and_keep_the_traces(monkeypatch):
    scan(false_refund(id="a"))
    later = [Migration("add", ("CREATE TABLE notes (a)",)), Migration("widen", ("ALTER TABLE notes ADD b",))]
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, *later])
    assert ids() == ["a"]
    assert "CREATE TABLE notes (a, b);" in dump()
    monkeypatch.setattr(database, "MIGRATIONS", MIGRATIONS)
    with pytest.raises(misstep.MisstepError, match="newer misstep"):
        ids()


def test_a_migration_that_fails_leaves_the_store_as_it_was(monkeypatch):
    scan(false_refund(id="a"))
    before = dump()
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, Migration("bad", ("DELETE FROM traces", "NONSENSE"))])
    with pytest.raises(misstep.MisstepError):
        ids()
    assert dump() == before


def test_files_that_are_not_stores_are_refused_and_left_alone(home):
    with closing(sqlite3.connect(STORE)) as other:
        other.execute("CREATE TABLE accounts (a)")
    (home / "notes.txt").write_text("Not a database. " * 20)
    for name, cause in ((STORE, "another program's database"), ("notes.txt", "not a misstep store")):
        before = (home / name).read_bytes()
        with pytest.raises(misstep.MisstepError, match=cause):
            misstep.scan(false_refund(), store=name)
        assert (home / name).read_bytes() == before


def test_the_library_keeps_nothing_unless_a_store_is_named(home):
    assert misstep.scan(false_refund()["messages"]).traces[0].diagnosis.step == 3
    assert list(home.iterdir()) == []


def test_identical_runs_saved_one_to_a_file_are_all_counted(save):
    for trial in range(3):
        save(false_refund(), name=f"runs/{trial}.json")
    assert [scan("runs").modes[0].runs for _ in range(2)] == [3, 3]


def test_a_rerun_on_another_day_is_another_run_and_a_regrade_is_said():
    scan(good_refund(id="a", outcome="fail", started_at="2026-01-05"))
    assert scan(good_refund(id="a", outcome="pass", started_at="2026-02-05")).regraded == 0
    assert scan(good_refund(id="a", outcome="pass", started_at="2026-01-05")).regraded == 1
    assert len(ids()) == 2


def test_many_runs_under_one_id_are_each_kept_once():
    runs = [false_refund(f"A-{1000 + number}", id="same") for number in range(50)]
    assert [scan(runs).already_known for _ in range(2)] == [0, 50]


def test_results_from_other_settings_are_flagged_until_scanned_again(home):
    def outdated():
        return [each.runs for each in misstep.survey(store=STORE).gaps if "other settings" in each.gap.what]

    scan(good_refund())
    (home / "misstep.toml").write_text("[tools]\nforbidden = ['issue_refund']")
    assert outdated() == [1]
    scan(good_refund())
    assert outdated() == []


def test_a_scan_that_stops_before_comparing_is_finished_by_the_next(monkeypatch):
    def uncompared():
        return [each.runs for each in misstep.survey(store=STORE).gaps if "Not yet compared" in each.gap.what]

    runs = [false_refund(id="a"), good_refund(id="b")]
    with monkeypatch.context() as patched:
        patched.setattr("misstep.scanning.refreshing.Baseline.learn", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            scan(runs)
    assert uncompared() == [2]
    assert (scan(runs).traces, uncompared()) == (misstep.scan(runs).traces, [])
