"""Which of a group's runs a rate may rest on, and how much each counts."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import compress
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from misstep.core.label import NOT_THE_AGENTS
from misstep.core.profile import Basis
from misstep.core.sample import Draw, Pick
from misstep.core.summary import Summary
from misstep.stats.intervals import Design, Interval
from misstep.stats.strata import Flags, Floats

FEWEST_REVIEWS = 5
_REVIEWS_ADVISED = 20
_RESULTS = ("pass", "genuine", "unsure")

Test = Callable[[Summary], bool]


class Drawn(NamedTuple):
    draw: Draw
    population: Set[str]


class Observation:
    """Runs whose result is known, each standing for so many of its group."""

    def __init__(
        self,
        basis: Basis,
        runs: Sequence[Summary],
        task_numbers: Mapping[str, int],
        weights: Sequence[float] | None = None,
        strata: Sequence[int] | None = None,
    ) -> None:
        """`strata` goes on past the runs, with the picks that fell outside the group."""
        self.basis, self._task_count = basis, len(task_numbers)
        self._outside = len(strata) - len(runs) if strata else 0
        results = list(map(self._result, runs))
        passed, self._failed, self._open = (self._padded(results, object) == name for name in _RESULTS)
        decided = passed | self._failed
        self.counted, self.failed = (list(compress(runs, chosen.tolist())) for chosen in (decided, self._failed))
        self.unsure, self.excluded = results.count("unsure"), sum(map(results.count, NOT_THE_AGENTS))
        given = self._padded(weights or [1.0] * len(runs), float)
        tasks = self._padded([task_numbers[task_of(run)] for run in runs], np.intp)
        layers = np.array(strata, np.intp) if strata else None
        if self.counted:
            self._design = Design(given * decided, tasks, layers)
            self._with_unsure = Design(given * (decided | self._open), tasks, layers) if self.unsure else self._design

    @property
    def tasks(self) -> int:
        return self._design.tasks

    def _result(self, run: Summary) -> str | None:
        """A person's verdict comes before the grader's."""
        if self.basis == "outcomes" and run.outcome and run.verdict in (None, "unsure"):
            return "genuine" if run.outcome == "fail" else "pass"
        return run.verdict

    def interval(self, test: Test | None = None, *, across_tasks: bool = False) -> Interval:
        """Of the failures that pass the test. It stretches as far as the undecided runs could move it."""
        hits = self._hits(test)
        measure = Design.across_tasks if across_tasks or self.basis != "sample" else Design.on_these_tasks
        found = measure(self._design, hits)
        if not self.unsure:
            return found
        least, most = measure(self._with_unsure, hits), measure(self._with_unsure, hits | self._open)
        return found._replace(low=min(found.low, least.low), high=max(found.high, most.high))

    def share(self, test: Test) -> float:
        return self._design.share(self._hits(test))

    def residuals_of_tasks(self, test: Test | None = None) -> Floats:
        return self._design.residuals_of_tasks(self._hits(test), self._task_count)

    def _hits(self, test: Test | None) -> Flags:
        hits: Flags = self._failed.copy()
        if test:
            hits[self._failed] = list(map(test, self.failed))
        return hits

    def _padded(self, values: Sequence[object], kind: type) -> np.ndarray:
        return np.array([*values, *[0] * self._outside], kind)


class Sampled(NamedTuple):
    """What the samples say of one group."""

    observation: Observation | None
    covered: int
    """The group's runs that the samples behind it could have drawn."""
    unfinished: list[tuple[int, int, int]]
    """Each begun sample's number, with how many of its random picks are labelled and how many there are."""
    reviews_needed: int
    waiting: int | None
    """A sample that those reviews would complete."""


def task_of(run: Summary) -> str:
    return run.siblings or f"run {run.key}"


def complete(runs: Sequence[Summary], task_numbers: Mapping[str, int]) -> Observation | None:
    if all(run.verdict for run in runs):
        return Observation("census", runs, task_numbers)
    return Observation("outcomes", runs, task_numbers) if all(run.verdict or run.outcome for run in runs) else None


def sampled(runs: Sequence[Summary], samples: Sequence[Drawn], task_numbers: Mapping[str, int]) -> Sampled:
    """Only random picks count, and only those of samples that someone set out to review."""
    by_id = {run.id: run for run in runs}
    times_picked = Counter(pick.trace for each in samples for pick in each.draw.picks)
    parts = [part for each in samples if (part := _Part(each, by_id, times_picked)).picks]
    used = [part for part in parts if part.counts]
    unfinished = [(part.number, len(part.answered), len(part.picks)) for part in parts if part.is_unfinished]
    seen = {pick.trace: (part.number, pick.stratum) for part in reversed(used) for pick in part.answered}
    covered = len(set().union(*(by_id.keys() & part.population for part in used)))
    whole = [part for part in parts if len(part.picks) >= FEWEST_REVIEWS and by_id.keys() <= part.population]
    nearest = min((part for part in whole if part.left), key=lambda part: part.left, default=None)
    fresh = min(_REVIEWS_ADVISED, len(runs))
    needed, waiting = (nearest.left, nearest.number) if nearest and nearest.left <= fresh else (fresh, None)
    if len(seen) < FEWEST_REVIEWS:
        return Sampled(None, covered, unfinished, needed, waiting)
    weights = [1 / (1 - prod(1 - part.chance_of(name) for part in used)) for name in seen]
    # With gaps in a sample its strata are no longer evenly filled, so no credit is taken for them.
    layers = [*seen.values(), *((part.number, pick.stratum) for part in used for pick in part.outside)]
    numbers = {layer: number for number, layer in enumerate(dict.fromkeys(layers))}
    strata = None if any(part.left for part in used) else [numbers[layer] for layer in layers]
    observation = Observation("sample", [by_id[name] for name in seen], task_numbers, weights, strata)
    return Sampled(observation, covered, unfinished, needed, waiting)


class _Part:
    """A sample's random picks within one group.

    A pick may owe its label to something else, such as being a suspect in another sample. Those are kept apart, so
    that they neither make an abandoned sample look begun nor stand for more than their share of a half-done one.
    """

    def __init__(self, drawn: Drawn, runs: Mapping[str, Summary], times_picked: Counter[str]) -> None:
        self.number, self.population = drawn.draw.number, drawn.population
        random = [pick for pick in drawn.draw.picks if pick.reason == "random"]
        self.picks = [pick for pick in random if pick.trace in runs]
        self.outside = [pick for pick in random if pick.trace not in runs]
        self.answered = [pick for pick in self.picks if runs[pick.trace].verdict]
        self.left = len(self.picks) - len(self.answered)
        self._times_picked, self._own = times_picked, {pick.trace: pick for pick in drawn.draw.picks}
        self._asked, self._told = (Counter(self._is_shared(p.trace) for p in ps) for ps in (self.picks, self.answered))
        self.counts = not self.left or self._told[False] >= max(ceil(self._asked[False] / 2), 1)
        self.is_unfinished = bool(self.left and self._told[False])

    def chance_of(self, name: str) -> float:
        """That this sample would bring the run a label."""
        if name not in self.population:
            return 0.0
        kind = self._is_shared(name)
        answering = self._told[kind] / self._asked[kind] if self._asked[kind] else 1.0
        return (self.picks[0].probability or 0.0) * answering

    def _is_shared(self, name: str) -> bool:
        own: Pick | None = self._own.get(name)
        return self._times_picked[name] > (own is not None) or bool(own and own.labelled_before)
