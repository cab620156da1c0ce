import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import misstep
from misstep.modes.opening import open_store
from tests.faults import killer
from tests.live.conftest import eventually
from tests.scanning.inputs import lines, runs


def labels():
    with open_store(Path("s.db")) as held:
        return [(each.trace, each.reviewer, each.verdict) for each in held.people.history()]


def outcome():
    found, tagged = misstep.survey(store="s.db"), misstep.survey(store="s.db", scope=misstep.Scope(tag="later"))
    cases = {file.name: file.read_text() for file in Path().glob("cases/*")}
    modes = [(mode.slug, mode.traces, mode.evidence) for mode in found.every_mode]
    return (
        modes,
        found.gaps,
        [(run.id, run.risk, run.diagnoses) for run in found.traces],
        tagged.counts,
        labels(),
        cases,
    )


@pytest.mark.parametrize(("job", "kills"), [("scanning", 20), ("labelling", 15), ("freezing", 15)])
def test_after_sigkill_the_store_is_whole_and_a_rerun_ends_as_an_undisturbed_run_does(job, kills, home, monkeypatch):
    examples, start = runs(), home / "start"
    misstep.scan(examples[::3], store=start / "s.db")
    (start / "later.jsonl").write_text(lines(examples[1::3]))
    sheets = [
        [(run["id"], "ana", "genuine") for run in examples[::3][n :: killer.SHEETS]] for n in range(killer.SHEETS)
    ]
    for number, rows in enumerate(sheets):
        (start / f"sheet{number}.csv").write_text(lines(["trace,reviewer,verdict", *map(",".join, rows)]))
    command = [sys.executable, "-P", killer.__file__, job, str(kills)]
    killed = json.loads(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))
    assert len(killed) == kills
    monkeypatch.chdir("undisturbed")
    expected = outcome()
    for folder in killed:
        monkeypatch.chdir(home / folder)
        held = labels()
        with closing(sqlite3.connect("s.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        for number, rows in enumerate(sheets):
            assert sum(row in held for row in rows) in {
                len(rows),
                0 if not Path(f"acknowledged{number}").exists() else -1,
            }
        killer.JOBS[job]()
        assert outcome() == expected, folder


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_scan_that_is_stopped_leaves_no_worker(blow, rows):
    command = [sys.executable, "-m", "misstep", "scan", "-", "--jobs", "2"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, **pipes) as scan:
        # The input never ends, so the scan can only end by the signal.
        scan.stdin.write(lines(runs(20)).encode())
        scan.stdin.flush()
        workers = eventually(lambda: len(found := psutil.Process(scan.pid).children()) == 2 and found)
        os.killpg(scan.pid, blow)
        code, said = scan.wait(), scan.stderr.read().decode()
    eventually(lambda: all(map(is_gone, workers)))
    assert (code, "Interrupted" in said, "Traceback" in said) == (
        (130, True, False) if blow == signal.SIGINT else (-9, False, False)
    )
    assert rows("store", "info")[0]["runs"] > 0
