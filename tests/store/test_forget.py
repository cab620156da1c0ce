from pathlib import Path

import pytest

from misstep.store import TraceStore, connect, store_path
from tests.builder import false_refund, good_refund

MODE = "success-claimed-after-issue_refund-failed"


@pytest.fixture
def two_months(misstep, save):
    old = [false_refund(f"OLD-{n}", id=f"old{n}", outcome="fail", started_at="2026-01-10") for n in range(6)]
    new = [good_refund(f"NEW-{n}", id=f"new{n}", outcome="pass", started_at="2026-02-10") for n in range(6)]
    misstep("scan", save(*old, *new, false_refund(id="new-bad", outcome="fail", started_at="2026-02-11")))


def test_old_runs_go_but_none_that_a_label_or_a_case_rests_on(two_months, misstep, rows):
    Path("labels.csv").write_text("trace,reviewer,verdict\nold5,ana,genuine\n")
    misstep("label", "labels.csv")
    cases = rows("freeze", "--proposed", "--to", "cases", "--until", "2026-02-01")
    needed = {"old5"} | {case["metadata"]["frozen_from_trace"] for case in cases}
    assert 1 < len(needed) < 6

    (planned,) = rows("store", "forget", "--until", "2026-02-01", "--dry-run")
    assert len(rows("traces")) == 13
    assert rows("store", "forget", "--until", "2026-02-01") == [planned | {"dry_run": False}]
    assert {run["id"] for run in rows("traces", "--until", "2026-02-01")} == needed
    (info,) = rows("store", "info")
    assert (info["runs"], info["spared"], info["labels"]) == (7 + len(needed), len(needed), 1)
    assert "kept only for a label" in misstep("store", "info").stdout
    # What was spared was chosen for failing, and would raise the rate.
    assert rows("profile")[0]["failure_rate"]["estimate"] == pytest.approx(1 / 7, abs=1e-3)


@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_nothing_of_a_forgotten_run_is_left_in_the_file(two_months, misstep, rows, options):
    assert b"old3" in store_path().read_bytes()
    misstep("store", "forget", "--until", "2026-02-01", *options)
    assert not any(b"old3" in file.read_bytes() for file in Path(".misstep").iterdir())
    assert rows("modes") == []


def test_a_drawn_batch_and_a_decision_outlive_their_runs(two_months, misstep, rows):
    misstep("modes", "confirm", MODE)
    misstep("sample", "-n", "6", "--seed", "1")
    assert "Forgot 13 runs, leaving 0." in misstep("store", "forget", "--all").stdout
    assert [(mode["slug"], mode["runs"]) for mode in rows("modes")] == [(MODE, 0)]
    misstep("scan", "runs.jsonl")
    assert (rows("modes")[0]["status"], rows("profile")[0]["runs"]) == ("confirmed", 13)


def test_it_needs_to_be_told_which_runs(two_months, misstep):
    for arguments in ([], ["--all", "--tag", "x"]):
        assert "Say which runs" in misstep("store", "forget", *arguments, code=2).stderr


def test_an_unfinished_reading_ends_and_one_under_way_is_left_alone(two_months, misstep, rows):
    misstep("judge", "old0", "--model", "agent")
    with connect(store_path(), create=False) as database, TraceStore(database).journal(1).claimed():
        assert "reading the runs now" in misstep("store", "forget", "--all", code=2).stderr
    assert "ends 1 unfinished reading" in misstep("store", "forget", "--all").stdout
    assert "no run to read" in misstep("agent", "next", code=2).stderr
