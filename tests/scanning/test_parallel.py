import gzip
import operator
import os
import sys
from pathlib import Path

import pytest

import misstep
from misstep.scanning import processes
from tests.scanning.inputs import conclusions, lines, runs, stored, untidy_folder

RULE = """[[rules]]\nname = "looks-up"\nwhen = 'call.name == "get_order"'\n"""


def test_parts_give_the_runs_and_the_problems_that_reading_in_one_go_gives(small_parts):
    folder, problems = untidy_folder(), []
    whole = {
        trace.id: trace for trace in misstep.convert(folder, on_problem=problems.append) if "B-1" not in str(trace)
    }
    found = misstep.scan(folder, store="s.db", jobs=1)
    assert {trace.id: trace for trace in stored("s.db") if "~" not in trace.id} == whole
    assert (found.counts.runs, found.already_known) == (len(whole) + 1, 0)
    assert sorted(map(str, found.problems)) == sorted(map(str, problems))


def test_several_processes_give_what_one_gives(small_parts, spawned):
    Path("misstep.toml").write_text(RULE)
    folder = untidy_folder()
    misstep.scan(folder, store="one.db", jobs=1)
    assert spawned == []
    misstep.scan(folder, store="three.db", jobs=3)
    assert [process.poll() is not None for process in spawned] == [True] * 3
    assert stored("three.db") == stored("one.db")
    assert conclusions("three.db") == conclusions("one.db")
    assert "looks-up" in {mode.slug for mode in conclusions("three.db").modes}


def test_a_small_input_starts_no_worker(save, spawned):
    assert misstep.scan(save(*runs()), jobs=4).counts.runs == 120
    assert spawned == []


def test_a_compressed_file_that_is_cut_off_gives_its_runs_and_says_so(small_parts):
    Path("a.jsonl.gz").write_bytes(gzip.compress(lines(runs(2)).encode(), 1)[:-200])
    found = misstep.scan("a.jsonl.gz", jobs=1)
    assert 150 < found.counts.runs < 240
    assert ["cut off" in problem.message for problem in found.problems] == [True]


def test_a_worker_that_dies_is_an_error_and_a_rerun_finishes(small_parts, spawned, save):
    def kill_one(read):
        if spawned and read > 20:
            spawned[0].kill()

    with pytest.raises(misstep.MisstepError, match="a worker process died"):
        misstep.scan(save(*runs(2)), store="s.db", jobs=2, on_progress=kill_one)
    assert misstep.scan("runs.jsonl", store="s.db", jobs=1).counts.runs == 240


def test_a_container_s_share_of_the_cores_counts(monkeypatch):
    monkeypatch.setattr(Path, "read_text", lambda *_, **__: "50000 100000\n")
    assert processes.cores() == 1


def test_workers_start_though_a_caller_has_put_a_path_object_on_sys_path(monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path, Path("lib")])
    with processes.Workers(2) as workers:
        assert list(workers.map(abs, [-1, -2], worth_starting=2)) == [(-1, 1), (-2, 2)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_files_whose_names_differ_only_in_bytes_that_are_not_utf_8_are_all_read(save):
    for number, name in enumerate((b"logs/caf\xe8.jsonl", b"logs/caf\xe9.jsonl")):
        save(runs()[number]["messages"], name=os.fsdecode(name))
    assert misstep.scan("logs").counts.runs == len(list(misstep.convert("logs"))) == 2


def test_workers_that_are_restarted_go_on_in_new_processes():
    def pids(workers):
        return {pid for _, pid in workers.map(operator.call, [os.getpid] * 8, worth_starting=2)}

    with processes.Workers(2) as workers:
        before = pids(workers)
        workers.restart()
        after = pids(workers)
    assert after
    assert after.isdisjoint({*before, os.getpid()})
