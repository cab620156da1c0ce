"""Each release's store, cases, settings and export open whole, and can be worked on."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import misstep as library
from misstep.modes.opening import existing_store
from tests import reviews
from tests.builder import false_refund
from tests.compat import project
from tests.compat.contents import STORE, contents, releases, unpack
from tests.conftest import ROOT
from tests.live.conftest import LiveStore


@pytest.fixture(params=releases(), ids=lambda folder: folder.name)
def recorded(request):
    unpack(request.param)
    return json.loads(Path("contents.json").read_text(encoding="utf-8"))


def lost(then, now, path=""):
    """A record may have gained fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [each for key in then for each in lost(then[key], now.get(key, ...), f"{path}/{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [each for n, pair in enumerate(zip(then, now, strict=True)) for each in lost(*pair, f"{path}/{n}")]
    return [] if then == now else [f"{path}: was {then}, is {now}"]


def verdicts(store):
    return {run.id: run.review.verdict for run in library.survey(store=store).traces if run.review}


KILLED_MIDWAY = """
import os, signal, misstep
from misstep.modes.tables import upgrade
upgrade.put_matches = lambda _, key, __: key > 50 and os.kill(os.getpid(), signal.SIGKILL)
misstep.survey(store=%r)
"""


def test_an_upgrade_that_is_killed_loses_nothing():
    unpack(releases()[0])
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY % str(STORE)]).returncode == -signal.SIGKILL
    with closing(sqlite3.connect(STORE)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    recorded = json.loads(Path("contents.json").read_text(encoding="utf-8"))
    assert lost(recorded, msgspec.json.decode(msgspec.json.encode(contents()))) == []


def test_each_release_has_its_files():
    named = re.findall(r"^## ([\d.]+)$", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert named[::-1] == [folder.name for folder in releases()], "run: python -m tests.compat.make_release"


def test_everything_is_still_there(recorded):
    assert all(recorded.values())
    assert lost(recorded, contents()) == []
    with closing(sqlite3.connect(STORE)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def test_work_goes_on_in_the_store(recorded, misstep, rows, save):
    runs, labelled = len(recorded["runs"]), verdicts(STORE)
    with existing_store(STORE) as held:
        LiveStore(held).wait()
        known = msgspec.to_builtins(held.find("refund-5-a")[0])
    assert rows("agent", "next")[0]["kind"] != "done"
    misstep("scan", save(known, false_refund("A-9001", id="new")))
    reviews.label({"new": "genuine"})
    assert len(rows("traces")) == runs + 2, "one that was waiting and one that is new"
    assert verdicts(STORE) == labelled | {"new": "genuine"}
    modes = {mode["slug"]: mode for mode in rows("modes", "--all")}
    assert "new" in modes[project.REFUND]["traces"] and modes[project.SHIPPED]["status"] == "confirmed"
    assert rows("freeze", "fifth-refund", "--to", "cases")
    assert {each["case"] for each in rows("replay", "cases", "--target", project.MENDED)} > set(recorded["cases"])
    misstep("report", "-o", "report.html")


def test_the_cases_still_tell_the_fault_from_the_fix(recorded):
    faulty, mended = (library.replay("cases", target=target) for target in (project.FAULTY, project.MENDED))
    assert {each.case: each.result for each in mended} == dict.fromkeys(recorded["cases"], "pass")
    assert {each.mode for each in faulty if each.result == "fail"} == {project.REFUND, project.CANCEL}


def test_the_settings_still_govern_a_scan(recorded):
    (run,) = library.scan(false_refund(), settings="settings/misstep.toml").traces
    assert {"rule:any-refund", "rule:says-processed"} <= {finding.by for finding in run.findings}


def test_the_export_goes_into_its_own_store_and_a_fresh_one(recorded):
    again = library.import_reviews("reviews.jsonl", strict=True)
    assert (again.labels, again.retractions, again.decisions, again.rules, again.samples) == (0, 0, 0, 0, 0)
    with existing_store(STORE) as held:
        runs = [msgspec.to_builtins(held.trace(key)) for key in held.keys(library.Scope())]
    library.scan(runs, store="new.db")
    done = library.import_reviews("reviews.jsonl", strict=True, store="new.db")
    assert [done.labels, done.decisions, done.samples] == [len(recorded[n]) for n in ("labels", "decisions", "samples")]
    assert verdicts("new.db") == verdicts(STORE)
    (desk,) = library.profile(store="new.db", scope=library.Scope(agent="desk"))
    assert [desk.failure_rate.basis, desk.failure_rate.estimate] == recorded["rates"]["desk"]
