"""95% intervals for a share: Clopper and Pearson's, at the design's effective size, after Korn and Graubard."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from misstep.stats.beta import beta_quantile, t_quantile
from misstep.stats.strata import Flags, Floats, Indices

_TAIL = 0.025
# A few reviews can fall neatly into their strata by luck, so the gain is believed only as they add up.
_DOUBT_OF_THE_STRATA = 6
_NEARLY_EQUAL = 0.95


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float
    size: float
    """How many independent runs would tell as much."""


def exact_interval(share: float, size: float) -> Interval:
    """
    >>> [round(end, 3) for end in exact_interval(0.25, 20)[1:3]]
    [0.087, 0.491]
    """
    hits, misses = share * size, (1 - share) * size
    low = beta_quantile(_TAIL, hits, misses + 1) if share > 0 else 0.0
    high = beta_quantile(1 - _TAIL, hits + 1, misses) if share < 1 else 1.0
    return Interval(share, min(low, share), max(high, share), size)


class Design:
    """How some runs came to be observed. One that was drawn and does not count has no weight."""

    def __init__(self, weights: Floats, tasks: Indices, strata: Indices | None = None) -> None:
        """A weight is one over the run's chance of being observed. `tasks` and `strata` number their groups."""
        self._shares, self._tasks, self._strata = weights / weights.sum(), tasks, strata
        self._runs = int(np.count_nonzero(weights))
        self._seen_share = self._runs / float(weights.sum())
        self._size = 1 / float(self._shares @ self._shares)
        of_tasks = np.bincount(tasks, self._shares)
        self.tasks = int(np.count_nonzero(of_tasks))
        self._size_in_tasks = 1 / float(of_tasks @ of_tasks)

    def on_these_tasks(self, hits: Flags) -> Interval:
        """Runs were drawn one by one, so it does not matter which of them share a task."""
        share = self.share(hits)
        return exact_interval(share, self._size if share in (0, 1) else share * (1 - share) / self._variance(hits))

    def across_tasks(self, hits: Flags) -> Interval:
        """For other tasks of the same kind. With only one task, it is for that task."""
        alone = self.on_these_tasks(hits)
        if self.tasks in (1, self._runs):
            return alone
        share, size = alone.estimate, self._size_in_tasks
        if 0 < share < 1:
            residuals, of_tasks = self._residuals(hits), self.residuals_of_tasks(hits)
            shared = float(of_tasks @ of_tasks) * self.tasks / (self.tasks - 1) - float(residuals @ residuals)
            few_tasks = (t_quantile(1 - _TAIL, self._runs - 1) / t_quantile(1 - _TAIL, self.tasks - 1)) ** 2
            size = max(size, few_tasks / (1 / alone.size + max(shared, 0) / (share * (1 - share))))
        found = exact_interval(share, min(size, alone.size))
        # However alike the tasks seen, a kind that was never met may behave otherwise.
        unmet = exact_interval(0, self._size_in_tasks).high
        return found._replace(low=min(found.low, 1 - unmet), high=max(found.high, unmet))

    def residuals_of_tasks(self, hits: Flags, count: int = 0) -> Floats:
        return np.bincount(self._tasks, self._residuals(hits), count).astype(float)

    def share(self, hits: Flags) -> float:
        return round(float(self._shares @ hits), 12)

    def _residuals(self, hits: Flags) -> Floats:
        residuals: Floats = self._shares * (hits - self.share(hits))
        return residuals

    def _variance(self, hits: Flags) -> float:
        residuals = self._residuals(hits)
        plain = float(residuals @ residuals)
        if self._size < _NEARLY_EQUAL * self._runs:
            # The few runs that stand for many may all agree by luck, so uneven weights earn no gain.
            share = self.share(hits)
            return max(plain, share * (1 - share) / self._size)
        if self._strata is None:
            return plain
        sizes = np.bincount(self._strata)
        spread = np.bincount(self._strata, residuals**2)
        within = (spread * sizes - np.bincount(self._strata, residuals) ** 2) / np.maximum(sizes - 1, 1)
        gain = max(plain - float(np.where(sizes > 1, within, spread).sum()), 0)
        # The strata are themselves only the runs at hand, so they gain nothing once all of those are read.
        return plain - gain * (1 - self._seen_share) * self._runs / (self._runs + _DOUBT_OF_THE_STRATA)


def difference(
    before: Interval, of_tasks_before: Floats, after: Interval, of_tasks_after: Floats
) -> tuple[float, float, float]:
    """After less before, with its interval, by Newcombe's squaring and adding.

    Each comes with its tasks' residuals. Where both ran the same tasks, what is hard for one is hard for the other,
    and that cancels out.
    """
    spread = sqrt(float(of_tasks_before @ of_tasks_before) * float(of_tasks_after @ of_tasks_after))
    correlation = float(of_tasks_before @ of_tasks_after) / spread if spread else 0.0
    # That no task changed does not show that none could.
    tasks = max(int(np.count_nonzero(np.abs(of_tasks_before) + np.abs(of_tasks_after))), 1)
    least = exact_interval(0, tasks).high if correlation > 0 else 0.0

    def joined(one: float, other: float) -> float:
        apart = one**2 + other**2
        return sqrt(max(apart - 2 * correlation * one * other, min(least**2, apart)))

    change = after.estimate - before.estimate
    below = joined(after.estimate - after.low, before.high - before.estimate)
    above = joined(after.high - after.estimate, before.estimate - before.low)
    return change, max(change - below, -1), min(change + above, 1)
