"""Which of a group's runs a rate may rest on, and how much each counts."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from itertools import compress
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from misstep.core.label import NOT_THE_AGENTS
from misstep.modes import Summary
from misstep.review.rates.records import Basis
from misstep.review.sampling.records import Draw
from misstep.stats import Design, Flags, Floats, Interval

FEWEST_REVIEWS = 5
_REVIEWS_ADVISED = 20
_RESULTS = ("pass", "genuine", "unsure")

Test = Callable[[Summary], bool]


class Drawn(NamedTuple):
    draw: Draw
    population: Set[str]
    browsed: Set[str] = frozenset()
    """Runs whose labels were not given in answer to any sample."""
    skipped: Set[str] = frozenset()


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

    def if_usable(self) -> "Observation | None":
        return self if self.counted and self.unsure <= len(self.counted) else None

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


class Progress(NamedTuple):
    """Of a sample's random picks within one group."""

    sample: int
    labelled: int
    skipped: int
    picks: int


class Sampled(NamedTuple):
    """What the samples say of one group."""

    observation: Observation | None
    covered: int
    """The group's runs that the samples behind it could have drawn."""
    unfinished: list[Progress]
    reviews_needed: int
    waiting: int | None
    """A sample that those reviews would complete."""


def task_of(run: Summary) -> str:
    return run.siblings or f"run {run.key}"


def complete(runs: Sequence[Summary], task_numbers: Mapping[str, int]) -> Observation | None:
    if all(run.verdict for run in runs):
        return Observation("census", runs, task_numbers).if_usable()
    is_known = all(run.verdict or run.outcome for run in runs)
    return Observation("outcomes", runs, task_numbers).if_usable() if is_known else None


def sampled(runs: Sequence[Summary], samples: Sequence[Drawn], task_numbers: Mapping[str, int]) -> Sampled:
    """Only random picks count, and only those of samples that someone set out to review."""
    by_id = {run.id: run for run in runs}
    times_picked = Counter(pick.trace for each in samples for pick in each.draw.picks)
    parts = [part for each in samples if (part := _Part(each, by_id, times_picked)).picks]
    unfinished = [part.progress for part in parts if part.is_unfinished]
    # A sample with gaps may be biased, so it is used only where the finished ones are not enough.
    for used in ([part for part in parts if not part.left], [part for part in parts if part.counts]):
        covered = len(set().union(*(by_id.keys() & part.population for part in used)))
        if (observation := _pooled(used, by_id, task_numbers)) and covered == len(runs):
            break
    whole = [part for part in parts if len(part.picks) >= FEWEST_REVIEWS and by_id.keys() <= part.population]
    nearest = min((part for part in whole if part.left), key=lambda part: part.left, default=None)
    fresh = min(_REVIEWS_ADVISED, len(runs))
    needed, waiting = (nearest.left, nearest.number) if nearest and nearest.left <= fresh else (fresh, None)
    return Sampled(observation, covered, unfinished, needed, waiting)


class _Part:
    """A sample's random picks within one group.

    A pick may owe its label to something else, such as being a suspect in another sample. Those are kept apart, so
    that they neither make an abandoned sample look begun nor stand for more than their share of a half-done one.
    """

    def __init__(self, drawn: Drawn, runs: Mapping[str, Summary], times_picked: Counter[str]) -> None:
        self.number, self.population, self._browsed = drawn.draw.number, drawn.population, drawn.browsed
        self._times_picked, self._own = times_picked, {pick.trace for pick in drawn.draw.picks}
        random = [pick for pick in drawn.draw.picks if pick.reason == "random"]
        self.picks = [pick for pick in random if pick.trace in runs]
        self.outside = [pick for pick in random if pick.trace not in runs]
        answered = [pick for pick in self.picks if runs[pick.trace].verdict]
        self.left = len(self.picks) - len(answered)
        own = [pick for pick in answered if not self._is_shared(pick.trace)]
        # To stop part of the way down a shuffled list is harmless. To skip a run may not be, so it counts as undecided.
        met = {pick.trace for pick in drawn.draw.picks if pick.trace in runs and runs[pick.trace].verdict}
        met |= drawn.skipped & self._own
        places = (n for n, pick in enumerate(drawn.draw.picks) if pick.trace in met and not self._is_shared(pick.trace))
        met |= {pick.trace for pick in drawn.draw.picks[: max(places, default=0)]}
        self.met = [pick for pick in self.picks if pick.trace in met]
        self.progress = Progress(self.number, len(answered), len(self.met) - len(answered), len(self.picks))
        self._asked, self._told = (Counter(self._is_shared(p.trace) for p in ps) for ps in (self.picks, self.met))
        self.counts = not self.left or len(own) >= max(ceil(self._asked[False] / 2), 1)
        self.is_unfinished = bool(self.left and own)

    def chance_of(self, name: str) -> float:
        """That this sample would bring the run before a reviewer."""
        if name not in self.population:
            return 0.0
        kind = self._is_shared(name)
        reaching = self._told[kind] / self._asked[kind] if self._asked[kind] else 1.0
        return (self.picks[0].probability or 0.0) * reaching

    def _is_shared(self, name: str) -> bool:
        return self._times_picked[name] > (name in self._own) or name in self._browsed


def _pooled(used: Sequence[_Part], runs: Mapping[str, Summary], task_numbers: Mapping[str, int]) -> Observation | None:
    seen = {pick.trace: (part.number, pick.stratum) for part in reversed(used) for pick in part.met}
    met = [runs[name]._replace(verdict=runs[name].verdict or "unsure") for name in seen]
    if sum(run.verdict != "unsure" for run in met) < FEWEST_REVIEWS:
        return None
    weights = [1 / (1 - prod(1 - part.chance_of(name) for part in used)) for name in seen]
    # With gaps in a sample its strata are no longer evenly filled, so no credit is taken for them.
    layers = [*seen.values(), *((part.number, pick.stratum) for part in used for pick in part.outside)]
    numbers = {layer: number for number, layer in enumerate(dict.fromkeys(layers))}
    strata = None if any(part.left for part in used) else [numbers[layer] for layer in layers]
    return Observation("sample", met, task_numbers, weights, strata).if_usable()
