"""Fit the weights that rank a failed run's steps, and score each labelled set with weights fitted without it.

    python benchmarks/fit_roots.py [--write] [--data DIR]

The model is a conditional logit: a softmax over each run's agent steps. There are few labelled runs, so each weight
is pulled toward a prior and keeps its sign. The cues and priors were chosen after reading two-thirds of every set,
which flatters the figures on those runs. The other third was not read, and is shown apart.
"""

import argparse
import gzip
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import misstep
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes.suspects.cues import CUES, read_signs
from misstep.modes.suspects.moves import Run, read_moves
from misstep.scanning.examining import assess

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
WEIGHTS = ROOT / "src" / "misstep" / "facts" / "suspects" / "weights.json"
SETS = ["who-when-auto", "who-when-hand", "agentrx-retail"]

# In log odds. A cue that the fitted sets never show stays at its prior.
PRIORS = {
    "works": 1.0,
    "filler": -1.0,
    "lateness": -0.7,
    "carries_out": 0.5,
    "disputed": 0.5,
    "flagged": 1.0,
    "assumes": 1.0,
    "unsourced": 0.5,
    "concludes": 0.5,
    "answer_origin": 0.5,
    "shows_error": 1.0,
    "writes": 1.5,
    "edits": 1.5,
    "hands_off": 1.0,
    "unmended_error": 1.0,
    "goes_on_without": 0.5,
    "blocks_later_write": 1.0,
}
PULL = 4.0
"""The precision of each prior: a standard deviation of 0.5."""
ROUNDS = 60
DAMPING = 0.7
RESAMPLES = 5000


class Example(NamedTuple):
    steps: list[int]
    signs: NDArray[np.float64]
    """A row for each step, and a column for each cue."""
    root: int
    unread: bool
    check_step: int | None
    """Where the checks alone put the root."""


class Ranked(NamedTuple):
    example: Example
    steps: list[int]
    confidence: float

    @property
    def exact(self) -> bool:
        return self.steps[:1] == [self.example.root]


@cache
def examples(name: str, data: Path) -> list[Example]:
    lines = (data / f"{name}.labels.jsonl").read_text(encoding="utf-8").splitlines()
    roots = {label["id"]: label["root_step"] for label in map(json.loads, lines)}
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as records:
        traces = misstep.convert([json.loads(record) | {"outcome": "fail"} for record in records])
    found = []
    for trace in traces:
        facts, assessment = Facts(trace, Settings()), assess(trace, Settings())
        findings = [finding for finding in assessment.findings if finding.by.startswith("check:")]
        signs = read_signs(Run(facts, read_moves(facts), findings))
        rows = [[shown[cue].strength if cue in shown else 0.0 for cue in CUES] for shown in signs.values()]
        unread = int.from_bytes(hashlib.sha256(trace.id.encode()).digest()[:4]) % 3 == 0
        diagnosis = assessment.diagnosis
        check_step = diagnosis.step if diagnosis and diagnosis.by.startswith("check:") else None
        found.append(Example(list(signs), np.array(rows).reshape(-1, len(CUES)), roots[trace.id], unread, check_step))
    return found


def shares(example: Example, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.exp(example.signs @ weights)
    return odds / float(odds.sum())


def fit(sets: list[str], data: Path = DATA) -> dict[str, float]:
    """Each cue's weight, by Newton's method. A root that is no agent's step teaches nothing."""
    usable = [each for name in sets for each in examples(name, data) if each.root in each.steps]
    prior = np.array([PRIORS[cue.name] for cue in CUES])
    weights = prior.copy()
    for _ in range(ROUNDS):
        slope, curve = PULL * (weights - prior), PULL * np.eye(len(prior))
        for each in usable:
            share = shares(each, weights)
            expected = share @ each.signs
            slope += expected - each.signs[each.steps.index(each.root)]
            curve += (each.signs.T * share) @ each.signs - np.outer(expected, expected)
        free = (weights != 0) | (slope * prior < 0)
        weights[free] -= DAMPING * np.linalg.solve(curve[np.ix_(free, free)], slope[free])
        weights[weights * prior < 0] = 0
    return {cue.name: round(float(weight), 2) for cue, weight in zip(CUES, weights, strict=True)}


def rank_without(name: str, data: Path) -> list[Ranked]:
    weights = np.array(list(fit([other for other in SETS if other != name], data).values()))
    ranked = []
    for each in examples(name, data):
        share = shares(each, weights)
        order = [each.steps[index] for index in np.argsort(-share, kind="stable")]
        ranked.append(Ranked(each, order, float(share.max(initial=0))))
    return ranked


def report(title: str, runs: list[Ranked]) -> None:
    exact = np.array([run.exact for run in runs])
    low, high = np.quantile(np.random.default_rng(0).choice(exact, (RESAMPLES, len(runs))).mean(axis=1), [0.025, 0.975])
    near = np.mean([any(abs(step - run.example.root) <= 1 for step in run.steps[:1]) for run in runs])
    listed = np.mean([run.example.root in run.steps[:3] for run in runs])
    confidence = np.mean([run.confidence for run in runs])
    interval = f"{low:.2f} to {high:.2f}"
    print(f"{title:24} {len(runs):4} {exact.mean():6.3f} {interval:>13} {near:10.3f} {listed:6.3f} {confidence:10.3f}")


def compare_with_checks(name: str, runs: list[Ranked]) -> None:
    both = [run for run in runs if run.example.check_step is not None]
    checks = sum(run.example.check_step == run.example.root for run in both)
    print(f"{name:24} {len(both):4} {checks:6} {sum(run.exact for run in both):6}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="write the shipped weights, fitted on every set")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"the labelled runs are not in {options.data}. Name their folder with --data.")
    ranked = {name: rank_without(name, options.data) for name in SETS}
    pooled = [run for runs in ranked.values() for run in runs]
    print(f"{'':24} {'runs':>4} {'exact':>6} {'95% interval':>13} {'within one':>10} {'top 3':>6} {'confidence':>10}")
    for name, runs in (ranked | {"pooled": pooled}).items():
        report(name, runs)
        report("  read", [run for run in runs if not run.example.unread])
        report("  unread", [run for run in runs if run.example.unread])
    print(f"\nExact, where a check names a root\n{'':24} {'runs':>4} {'check':>6} {'ranker':>6}")
    for name, runs in ranked.items():
        compare_with_checks(name, runs)
    if options.write:
        WEIGHTS.write_text(json.dumps(fit(SETS, options.data), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
