import os
import random
import subprocess
import sys

import misstep
from misstep.baseline.learning import Baseline
from misstep.baseline.tables import decoded, encoded
from misstep.baseline.tasks import by_task
from misstep.core.settings import Settings
from misstep.modes.catalogue import Catalogue
from misstep.modes.opening import existing_store
from misstep.scanning.examining import examine
from tests.builder import read
from tests.shop import cancellation, enquiry, with_fault

IN_ANOTHER_PROCESS = "from tests.baseline.test_learning import *; print(taught(learned(features())))"


def given(trials=4):
    runs = with_fault({"extra": {"force": True}}, fails=0.8, others_fail=0.2, trials=trials)
    runs += [cancellation(100 + task, n, lookup=n > 0 or task > 1) for task in range(10) for n in range(3)]
    return runs + [enquiry(200 + task, n, answer=f"{n % 2}.50") for task in range(10) for n in range(4)]


def features(trials=4):
    return [examine(read(each), Settings()).features for each in given(trials)]


def learned(runs):
    return Baseline.learn(runs, Catalogue())


def taught(baseline):
    risks = baseline.risk.scores(by_task(features()), Catalogue())
    return repr((baseline.proposals, sorted(baseline.merged.items()), sorted(risks.items())))


def test_a_baseline_depends_on_neither_the_order_of_the_runs_nor_the_process(pytestconfig):
    runs = features()
    baseline = learned(runs)
    assert baseline.proposals
    random.Random(1).shuffle(runs)
    assert taught(learned(runs)) == taught(baseline)
    for seed in ("1", "2"):
        done = subprocess.run(
            [sys.executable, "-c", IN_ANOTHER_PROCESS],
            env=os.environ | {"PYTHONHASHSEED": seed},
            cwd=pytestconfig.rootpath,
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stdout.strip() == taught(baseline)


def test_a_stored_baseline_is_the_one_that_was_learned():
    for baseline in (learned(features()), learned([])):
        stored = decoded(encoded(baseline))
        assert (stored.patterns, taught(stored)) == (baseline.patterns, taught(baseline))


def test_a_baseline_does_not_grow_with_the_runs_of_a_task():
    few, many = (encoded(learned(features(trials))) for trials in (8, 24))
    assert len(many) < 1.05 * len(few)


def test_a_later_scan_is_assessed_against_the_stored_baseline(monkeypatch):
    monkeypatch.setattr("misstep.baseline.tables._FEWEST_RUNS_TO_WAIT", 50)
    first = misstep.scan(given(), store="s.db")
    (mined,) = (mode.slug for mode in first.modes if mode.support)
    late = cancellation(900, 0, extra={"force": True}) | {"outcome": "fail"}
    with monkeypatch.context() as patched:
        patched.setattr(Baseline, "learn", lambda *_: 1 / 0)
        (run,) = misstep.scan([late], store="s.db").traces
    assert (run.modes, run.risk_calibrated) == ([mined], True)
    misstep.scan([late], store="s.db", refit=True)
    assert misstep.survey(store="s.db").traces == misstep.scan([*given(), late]).traces


def test_a_baseline_from_another_release_is_learned_again():
    before = misstep.scan(given(), store="s.db")
    with existing_store("s.db") as held:
        held.database.execute("UPDATE baselines SET code = 'older', body = x'00'")
    assert misstep.scan(given(), store="s.db").traces == before.traces
    with existing_store("s.db") as held:
        assert held.baselines.get(held.groups.agents()).keys() == held.groups.agents().keys()
