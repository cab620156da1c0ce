"""Score what a reader left in a store. The reading itself needs a model or a coding agent.

    python benchmarks/readers.py roots STORE...   after `judge`, on the root-labelled runs marked as failed
    python benchmarks/readers.py rules STORE...   after `discover`, on tau2 with no outcomes

Intervals are 95%, from resampling tasks.
"""

import argparse
import tempfile
from pathlib import Path
from unittest import mock

import fit_risk
import fit_roots
import msgspec
import numpy as np
from labelled import DATA, SETS, failed, records
from scores import resampled, scorer, shown

import misstep
from misstep.core.settings import Settings
from misstep.judge.jobs import JobStore
from misstep.modes.opening import open_store
from misstep.scanning.stored_rules import apply_rules


def roots(stores: list[Path]) -> None:
    """A run with no judge's step counts as a miss."""
    judged = (run for store in stores for run in misstep.survey(store=store).traces if run.judgement)
    steps = {run.id: run.diagnosis.step for run in judged if run.diagnosis and run.diagnosis.by.startswith("judge:")}
    report_steps(steps)


def report_steps(steps: dict[str, int]) -> None:
    loaded = {name: scorer().load(DATA, name) for name in fit_roots.SETS}
    labels = {key: label for _, each in loaded.values() for key, label in each.items()}
    sets = {name: traces for name, (traces, _) in loaded.items()}
    for name, traces in (sets | {"pooled": [trace for each in sets.values() for trace in each]}).items():
        exact = np.array([steps.get(trace["id"]) == labels[trace["id"]]["root_step"] for trace in traces])
        figures = resampled(traces, lambda rows, exact=exact: float(exact[rows].mean()))
        print(f"{name:18}{exact.sum():4} of {len(traces):<5}{shown(figures)}")


def rules(store: Path, name: str = "tau2") -> None:
    """Only the rules are carried over, to a new store, with weights that were fitted without this set."""
    with open_store(store) as held:
        drafted = [rule for rule in held.rules.all() if rule.author.startswith("judge:") and rule.runs]
        read = {trace for job in JobStore(held).all() if job.search for trace in job.search.drawn}
    tasks = {run["task"] for run in records(name) if run["id"] in read}
    unread = [run for run in records(name) if run["task"] not in tasks]
    fails = np.array([failed(name)[run["id"]] for run in unread], dtype=float)
    before, after = (_scanned(name, each) for each in ([], drafted))
    print(f"read {len(read)} runs of {len(tasks)} tasks; unread: {len(unread)} runs, {fails.sum():.0f} failed")
    without, with_rules = (
        resampled(unread, lambda rows, risk=risk: fit_risk.auroc(risk[rows], fails[rows]))
        for risk in (np.array([rows[run["id"]]["risk"] for run in unread]) for rows in (before, after))
    )
    print(f"AUROC without {shown(without)}, with {shown(with_rules)}, gain {shown(with_rules - without)}")
    for label, rows in (("without", before), ("with", after)):
        flagged = np.array([rows[run["id"]]["diagnosis"] is not None for run in unread])
        print(f"diagnosed {label}: {fails[flagged].sum():.0f} failed, {(1 - fails[flagged]).sum():.0f} passing")
    for rule in drafted:
        hit = [any(f["by"] == rule.by and not f["recovered"] for f in after[run["id"]]["findings"]) for run in unread]
        print(f"{rule.name:60}{rule.standing:9}{fails[hit].sum():3.0f} of {sum(hit)} unread hits failed")


def _scanned(name: str, drafted: list[misstep.Rule]) -> dict[str, dict]:
    with tempfile.TemporaryDirectory() as folder:
        misstep.scan(records(name), store=(store := Path(folder, "store.db")))
        with open_store(store) as held:
            apply_rules(held, drafted, Settings())
        return {run.id: msgspec.to_builtins(run) for run in misstep.survey(store=store).traces}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=["roots", "rules"])
    parser.add_argument("stores", nargs="+", type=Path)
    options = parser.parse_args()
    if options.study == "roots":
        roots(options.stores)
        return
    fitted = fit_risk.fit([other for other in SETS if other != "tau2"])
    with mock.patch("misstep.baseline.risk.weights.shipped_weights", lambda: fitted):
        for store in options.stores:
            rules(store)


if __name__ == "__main__":
    main()
