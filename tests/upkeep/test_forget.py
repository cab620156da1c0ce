from contextlib import suppress
from pathlib import Path

import pytest

from misstep.core.errors import StoreError
from misstep.modes.opening import open_store
from misstep.store.database import store_path
from misstep.store.records import Packer
from misstep.voice.tables import RecordingStore
from tests.builder import false_refund, good_refund
from tests.compat.platforms import fake_platforms
from tests.live.conftest import LiveStore
from tests.live.traffic import spans_of
from tests.platforms.braintrust import PROJECT
from tests.shop import cancellation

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
    with open_store(store_path()) as held, held.claimed("job1"):
        assert "reading the runs now" in misstep("store", "forget", "--all", code=2).stderr
    assert "ends 1 unfinished reading" in misstep("store", "forget", "--all").stdout
    assert "no run to read" in misstep("agent", "next", code=2).stderr


def everything_kept():
    """The bytes of each file in the store's folder, and each body in the store once decompressed."""
    kept = {str(file): file.read_bytes() for file in Path(".misstep").rglob("*") if file.is_file()}
    with open_store(store_path()) as held:
        for (table,) in held.database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            kept[table] = b""
            for cell in (cell for row in held.database.execute(f"SELECT * FROM {table}") for cell in row):
                with suppress(StoreError):
                    kept[table] += Packer().inflate(cell) if isinstance(cell, bytes) else b""
    return kept


def holders(marker):
    return {name for name, data in everything_kept().items() if marker.encode() in data}


def test_no_text_of_a_forgotten_run_is_left_in_anything_that_is_kept(misstep, save, rows):
    marked = cancellation(0, 1, status="Quillon", prompt="Quillon. " * 60, outcome="fail", extra={"note": "Quillon"})
    good = cancellation(0, 2, prompt="Quillon. " * 60, outcome="pass", extra={"reason": "Quillon"})
    misstep("scan", save(cancellation(0, 3, prompt="Quill. " * 60, outcome="fail"), name="kept.jsonl"))
    misstep("scan", save(marked, good, false_refund("Quillon-7", id="refund")), "--tag", "old")
    misstep("judge", "t0-1", "refund", "--model", "python:tests.readers:harsh")
    with open_store(store_path()) as held:
        live = LiveStore(held)
        live.receive(spans_of(false_refund("Quillon-8"), **{"service.version": "old"}))
        live.wait()
        with live.held.writing():
            RecordingStore(live.held).put(live.held.key_of("refund"), "audio/ogg", b"Quillon")
        with fake_platforms() as (coval, braintrust):
            coval.conversations["simulated"][0]["transcript"][0]["content"] = "Quillon"
            braintrust.rows[PROJECT][0]["input"] = "Quillon"
            for _ in range(2):
                misstep("pull", "coval", "--simulated")
            misstep("pull", "braintrust", "--project", "Shop & co", "--tag", "old")
        misstep("scan", *Path(".misstep/pulls").glob("coval*/S" + "0" * 21 + "*.json"), "--tag", "old")
        assert {"bodies", "preambles", "features", "deliveries", "replies", "judgements"} <= holders("Quillon")
        assert sum("pulls" in name for name in holders("Quillon")) == 2

        # The other connection stays open, as a server's would, so that closing the last one tidies nothing.
        misstep("store", "forget", "--tag", "old")
        assert holders("Quillon") == set()
    assert len(rows("traces")) == 7
    assert len(list(Path(".misstep/pulls").glob("coval*/*.json"))) == 6 + 1, "the others and the manifest"


def test_it_says_so_if_a_reader_keeps_the_text_in_the_log(two_months, misstep, monkeypatch):
    monkeypatch.setattr("misstep.upkeep.tables._SECONDS_TO_WAIT_FOR_READERS", 0)
    with open_store(store_path()) as held:
        held.database.execute("BEGIN")
        held.database.execute("SELECT * FROM traces").fetchone()
        assert "write-ahead log" in misstep("store", "forget", "--all", code=2).stderr
        held.database.execute("COMMIT")
        misstep("store", "forget", "--all")
        assert holders("old3") == set()
