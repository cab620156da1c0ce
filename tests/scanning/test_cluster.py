import gzip
import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import misstep
from misstep.scanning.ingest import cluster, shards
from tests.live.conftest import eventually
from tests.scanning.inputs import conclusions, lines, runs, stored, untidy_folder


@contextmanager
def started(folder, size):
    """A real scheduler and worker processes, on loopback only and in a folder of their own."""
    with ExitStack() as running:

        def start(kind, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", "--scheduler-file", "scheduler.json"]
            command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *options]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = running.enter_context(subprocess.Popen(command, cwd=folder, **quiet))
            running.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".") for _ in range(size)]
        about = folder / "scheduler.json"
        address = json.loads(eventually(lambda: about.exists() and about.read_text()))["address"]
        with cluster._connected(address) as client:
            client.wait_for_workers(size, timeout=90)
        yield address, workers, scheduler


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with started(tmp_path_factory.mktemp("dask"), 2) as running:
        yield running


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(cluster, "_TASK_BYTES", 40_000)
    folder = Path(untidy_folder()).absolute()
    (folder / "large.jsonl").write_text(lines([*runs(2, first=1), "{cut", *runs(1, first=3)]))
    (folder / "packed.jsonl.gz").write_bytes(gzip.compress(lines(runs(1, first=4)).encode()))
    misstep.scan(folder, store="local.db", jobs=1)
    return folder


def test_object_storage_gives_the_modes_of_a_local_scan(dask, large, rows):
    found = rows("scan", large.as_uri(), "--dask", dask[0], "--shards", Path("up").absolute().as_uri())
    local = conclusions("local.db")
    assert [(mode["slug"], mode["traces"]) for mode in found] == [(mode.slug, mode.traces) for mode in local.modes]
    assert list(Path("up").iterdir()) == []


def test_what_a_worker_cannot_do_is_said(dask, save, monkeypatch):
    def scan():
        with pytest.raises(misstep.MisstepError) as refusal:
            misstep.scan(save(*runs()), store="s.db", dask=dask[0])
        return str(refusal.value)

    with monkeypatch.context() as patched:
        patched.setattr(cluster, "MARKER", "elsewhere")
        assert "--shards" in scan()
    monkeypatch.setattr(cluster, "own_code", lambda: "older")
    assert "another version" in scan()
    assert list(Path().iterdir()) == [Path("runs.jsonl")]


def test_a_cluster_gives_what_a_local_scan_gives_though_a_worker_is_killed(dask, large):
    address, (victim, _), _ = dask
    found = misstep.scan(large, store="dask.db", dask=address, on_progress=lambda read: read > 150 and victim.kill())
    assert victim.wait() < 0
    assert stored("dask.db") == stored("local.db")
    assert conclusions("dask.db") == conclusions("local.db")
    assert found.counts == conclusions("local.db").counts


@pytest.mark.parametrize("size", range(1, 12))
def test_stretches_hold_each_line_once(size, home):
    text = b'{"":1}\n\n{"a":22}\n{"":3}\n{"last":4}'
    (home / "f").write_bytes(text)
    with (home / "f").open("rb") as raw:
        read = [(raw.seek(0), list(shards._lines(raw, at, at + size)))[1] for at in range(0, len(text), size)]
    assert b"".join(block for blocks in read for block in blocks) == text


def test_an_address_with_no_scheduler_is_named(misstep, save):
    assert "cannot reach a Dask scheduler" in misstep("scan", save(*runs()), "--dask", "nonsense://x", code=2).stderr


def test_storage_that_cannot_be_reached_is_named(dask, save):
    for given, place in (("zip://a::nowhere.zip", "."), (save(*runs()), "zip://a::nowhere.zip")):
        with pytest.raises(misstep.MisstepError, match=r"nowhere\.zip"):
            misstep.scan(given, dask=dask[0], shards=place)


def test_its_own_shards_are_no_input(dask, save):
    save(*runs())
    assert misstep.scan(".", store="s.db", dask=dask[0]).problems == []


def test_a_scheduler_that_stops_midway_is_an_error_and_what_was_stored_is_kept(tmp_path_factory, save, monkeypatch):
    monkeypatch.setattr(cluster, "_TASK_BYTES", 20_000)
    with (
        started(tmp_path_factory.mktemp("dask"), 1) as (address, _, scheduler),
        pytest.raises(misstep.MisstepError, match="What was stored is kept"),
    ):
        misstep.scan(save(*runs(3)), store="s.db", dask=address, on_progress=lambda _: scheduler.kill())
    assert stored("s.db")
    assert list(Path().glob("shards-*")) == []
