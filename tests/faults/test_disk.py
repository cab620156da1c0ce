import ctypes
import os
import random
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from misstep.store import database
from tests.scanning.inputs import runs

STORE = Path(".misstep/store.db")
_DROP_FROM_THE_BOUNDING_SET, _OVERRIDE_PERMISSIONS = 24, 1


@pytest.fixture
def reviewed(misstep, save, rows):
    misstep("scan", save(*runs()[:60]))
    Path("labels.csv").write_text(f"trace,reviewer,verdict\n{runs()[0]['id']},ana,pass\n")
    misstep("label", "labels.csv")
    save(*runs(3, first=1), name="later.jsonl")
    return rows("traces")


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    done = subprocess.run([sys.executable, "-B", "-m", "misstep", *arguments], **options)
    assert "Traceback" not in done.stderr
    assert "a fault in misstep" not in done.stderr
    return done


def test_a_full_disk_is_named_and_a_rerun_finishes(reviewed, misstep, rows, monkeypatch):
    def cramped(connection, path, upgrade, prepare=database._prepare):
        prepare(connection, path, upgrade)
        connection.execute(f"PRAGMA max_page_count = {STORE.stat().st_size // 16384 + 3}")

    with monkeypatch.context() as patched:
        patched.setattr(database, "_prepare", cramped)
        assert "the disk is full" in misstep("scan", "later.jsonl", code=2).stderr
    assert rows("traces") == reviewed
    misstep("scan", "later.jsonl")
    assert [(info["runs"], info["labels"]) for info in rows("store", "info")] == [(420, 1)]


def test_a_write_that_fails_halfway_leaves_each_earlier_file_whole(reviewed, misstep, rows):
    commands = [["scan", "later.jsonl"], ["report", "-o", "r.html"], ["freeze", "--proposed", "--to", "cases"]]
    for command in commands[1:]:
        misstep(*command)
    misstep("modes", "rename", rows("modes")[0]["slug"], "Another title")
    before = {file: file.read_bytes() for file in (Path("r.html"), *Path("cases").iterdir())}
    # Another connection keeps the log's index, which a reader would otherwise have no room to make.
    with closing(sqlite3.connect(STORE)) as other:
        other.execute("SELECT 1 FROM traces").fetchall()
        for command in commands:
            done = run(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
            assert (done.returncode, "error: cannot" in done.stderr) == (2, True), done.stderr
    assert {file: file.read_bytes() for file in (*Path().glob("*r.html*"), *Path("cases").iterdir())} == before
    assert [run["id"] for run in rows("traces")] == [run["id"] for run in reviewed]


def heed_permissions():
    """The superuser does not, until it gives that up."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(_DROP_FROM_THE_BOUNDING_SET, _OVERRIDE_PERMISSIONS, 0, 0, 0) == 0


def test_a_store_in_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(reviewed):
    before = STORE.read_bytes()
    STORE.chmod(0o444)
    STORE.parent.chmod(0o555)
    assert len(run("traces", "--json", preexec_fn=heed_permissions).stdout.splitlines()) == 60
    for words, command in [
        ("read-only", ["scan", "later.jsonl"]),
        ("a folder that you can write to", ["scan", "later.jsonl", "--store", ".misstep/new.db"]),
        ("Permission denied", ["report", "-o", ".misstep/r.html"]),
    ]:
        done = run(*command, preexec_fn=heed_permissions)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert STORE.read_bytes() == before


@pytest.mark.parametrize("harm", ["cut", "pages", "record"])
def test_a_damaged_store_is_called_so_and_left_as_it_is(reviewed, misstep, harm):
    whole = STORE.read_bytes()
    if harm == "record":
        with closing(sqlite3.connect(STORE, isolation_level=None)) as connection:
            connection.execute("UPDATE assessments SET body = CAST(substr(body, 1, 20) || 'x' AS BLOB)")
    else:
        STORE.write_bytes(whole[:40_000] + random.Random(0).randbytes(len(whole) - 40_000) * (harm == "pages"))
    damaged = STORE.read_bytes()
    for command in (["modes"], ["traces"], ["report", "-o", "r.html"]):
        assert "damaged" in misstep(*command, code=2).stderr
    assert STORE.read_bytes() == damaged


def test_a_store_from_a_newer_release_is_left_untouched(reviewed, misstep):
    with closing(sqlite3.connect(STORE)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = STORE.read_bytes()
    for command in (
        ["scan", "later.jsonl"],
        ["label", "labels.csv"],
        ["store", "forget", "--all"],
        ["serve", "--port", "0"],
    ):
        assert "Upgrade misstep" in misstep(*command, code=2).stderr
    assert STORE.read_bytes() == before


def test_a_closed_pipe_is_no_error_and_a_full_output_is_one(reviewed, rows):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        for command in (["scan", "later.jsonl"], ["traces", "--json"], ["--help"]):
            done = run(*command, stdout=closed)
            assert (done.returncode, "rror" in done.stderr) == (0, False), command
    assert len(rows("traces")) == 420
    with Path("/dev/full").open("w") as full:
        done = run("modes", "--json", stdout=full)
    assert (done.returncode, done.stderr.count("No space left")) == (2, 1)
