import os
import pickle
import subprocess
import sys

import msgspec

from misstep.baseline.learning import Baseline
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes import Catalogue
from misstep.scanning.conclusion import conclude
from misstep.scanning.examining import examine
from tests.builder import read
from tests.shop import cancellation, enquiry, with_fault

IN_ANOTHER_PROCESS = """
import pickle, sys
from tests.baseline.test_learning import learned, concluded
traces, runs, sent = pickle.load(sys.stdin.buffer)
print(concluded(traces, runs, sent), concluded(traces, runs, learned(runs)), sep="\\n")
"""


def sample(trials=4):
    given = with_fault({"extra": {"force": True}}, fails=0.8, others_fail=0.2, trials=trials)
    given += [cancellation(100 + task, n, lookup=n > 0 or task > 1) for task in range(10) for n in range(3)]
    given += [enquiry(200 + task, n, answer=f"{n % 2}.50") for task in range(10) for n in range(4)]
    traces = {trace.id: trace for trace in map(read, given)}
    return traces, [examine(trace, Settings()) for trace in traces.values()]


def learned(runs):
    return Baseline(runs, Catalogue())


def concluded(traces, runs, baseline):
    found = conclude(runs, baseline, lambda name: Facts(traces[name], Settings()))
    return msgspec.json.encode([baseline.proposals, baseline.merged, *found]).hex()


def test_any_process_concludes_the_same_whether_it_learns_or_is_sent_the_baseline(pytestconfig):
    traces, runs = sample()
    baseline = learned(runs)
    assert baseline.proposals
    for seed in ("1", "2"):
        done = subprocess.run(
            [sys.executable, "-c", IN_ANOTHER_PROCESS],
            input=pickle.dumps((traces, runs, baseline)),
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=pytestconfig.rootpath,
            capture_output=True,
            check=True,
        )
        assert done.stdout.decode().split() == [concluded(traces, runs, baseline)] * 2


def test_baseline_does_not_grow_with_the_runs_of_a_task():
    few, many = (pickle.dumps(learned(sample(trials)[1])) for trials in (8, 24))
    assert b"misstep.baseline.features" not in many
    assert len(many) < 1.05 * len(few)
