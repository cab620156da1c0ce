"""Whether a sample's interval covers the truth, how many reviews the risk saves, and how rich in failures a batch is.

The runs are scanned without their outcomes, and each true outcome then stands in for a reviewer's label.
"""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from labelled import SETS, Record, failed, records

import misstep
from misstep.modes.opening import existing_store
from misstep.review.rates.grouping import TRAITS
from misstep.review.rates.observation import Drawn, task_of
from misstep.review.rates.profiles import group_of
from misstep.review.sampling.drawing import candidates_in
from misstep.review.sampling.picking import Candidate, Mix, pick
from misstep.review.sampling.records import Draw, Pick
from misstep.stats.intervals import Interval, exact_interval

DRAWS = 1000
SIZES = (20, 50, 200)
RARE = 0.02
RANDOM_ONLY, HALF_SUSPECTS = Mix(1, 0, 0), Mix(1, 0, 1)


class Population(NamedTuple):
    candidates: list[Candidate]
    fails: dict[str, bool]

    @property
    def rate(self) -> float:
        return fmean(self.fails[each.run.id] for each in self.candidates)


class Result(NamedTuple):
    coverage: float
    width: float
    against_wilson: float


def population(name: str, *, rare: bool = False) -> Population:
    runs: list[Record] = records(name)
    if rare:
        passed, others = ([run for run in runs if failed(name)[run["id"]] is fails] for fails in (False, True))
        runs = passed + random.Random(0).sample(others, max(round(len(passed) * RARE / (1 - RARE)), 1))
    with tempfile.TemporaryDirectory() as folder:
        misstep.scan(runs, store=Path(folder, "store.db"))
        with existing_store(Path(folder, "store.db")) as held:
            scope = misstep.Scope()
            return Population(candidates_in(held, scope, held.summaries.all(scope), ()), failed(name))


def batches(known: Population, size: int, mix: Mix, draws: int) -> Iterator[list[Pick]]:
    return (pick(known.candidates, TRAITS, size, mix, random.Random(seed)) for seed in range(draws))


def simulate(known: Population, size: int, mix: Mix, draws: int = DRAWS) -> Result:
    runs = {each.run.id: each.run for each in known.candidates}
    tasks = {task: number for number, task in enumerate(dict.fromkeys(map(task_of, runs.values())))}
    found: list[Interval] = []
    wilsons = []
    for picks in batches(known, size, mix, draws):
        verdicts = {each.trace: "genuine" if known.fails[each.trace] else "pass" for each in picks}
        labelled = runs | {name: runs[name]._replace(verdict=verdict) for name, verdict in verdicts.items()}
        draw = Draw(seed=0, scope="", population=len(runs), drawn_at="", picks=picks, coverage=[])
        found.append(group_of(None, list(labelled.values()), [Drawn(draw, runs.keys())], tasks).observation.interval())
        drawn = [known.fails[each.trace] for each in picks if each.reason == "random"]
        wilsons.append(wilson_width(fmean(drawn), len(drawn)))
    truth, width = known.rate, fmean(each.high - each.low for each in found)
    return Result(fmean(each.low <= truth <= each.high for each in found), width, width / fmean(wilsons))


def wilson_width(share: float, size: int) -> float:
    return 2 * 1.96 * sqrt(share * (1 - share) / size + (0.98 / size) ** 2) / (1 + 1.96**2 / size)


def exact_width(share: float, size: int) -> float:
    interval = exact_interval(share, size)
    return interval.high - interval.low


def plain_reviews(rate: float, width: float, width_of: Callable[[float, int], float]) -> int:
    """How many reviews a simple random sample needs for that mean width."""
    for size in range(10, 2000):
        hits, counts = np.unique(np.random.default_rng(0).binomial(size, rate, 2000), return_counts=True)
        if np.average([width_of(each / size, size) for each in hits], weights=counts) <= width:
            return size
    raise ValueError("no plain sample is that narrow")


def print_coverage(name: str, conditions: Sequence[tuple[str, Population, Mix]], draws: int) -> dict[int, Result]:
    """Gives the first condition's results. A size that takes in every run is a census, and is left out."""
    results = [
        {size: simulate(known, size, mix, draws) for size in SIZES if size < len(known.candidates)}
        for _, known, mix in conditions
    ]
    for (title, known, _), found in zip(conditions, results, strict=True):
        cells = (f"{size}: {each.coverage:6.1%} {each.against_wilson:.2f}" for size, each in found.items())
        print(f"{name:9}{title:20} true {known.rate:5.1%}   {'   '.join(cells)}", flush=True)
    return results[0]


def main(draws: int) -> None:
    print(f"Coverage in {draws:,} draws, and mean width over Wilson's on the random part, by number of reviews")
    gains = []
    for name in SETS:
        usual, rare = population(name), population(name, rare=True)
        conditions = [
            ("random", usual, RANDOM_ONLY),
            ("half suspects", usual, HALF_SUSPECTS),
            ("rare", rare, RANDOM_ONLY),
            ("rare, half suspects", rare, HALF_SUSPECTS),
        ]
        width = print_coverage(name, conditions, draws)[50].width
        same, wilson = (plain_reviews(usual.rate, width, each) for each in (exact_width, wilson_width))
        held = (
            fmean(sum(known.fails[each.trace] for each in picks) for picks in batches(known, 20, Mix(), draws // 5))
            for known in (usual, rare)
        )
        yields = (f"{n:.1f} against {20 * known.rate:.1f}" for n, known in zip(held, (usual, rare), strict=True))
        gains.append(f"{name:9}{same:4} (Wilson's: {wilson})   {', and when rare '.join(yields)}")
    print("\nPlain random reviews that match the width of 50, and failures in a batch of 20 against a random 20")
    print("\n".join(gains))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DRAWS)
