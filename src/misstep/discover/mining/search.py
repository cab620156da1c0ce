"""Search one or two traits at a time for those that go with failure within a task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from misstep.core.finding import Assessment
from misstep.stats.strata import Flags, Floats, Indices, Strata

# Together, the chance of proposing anything at all where only the task matters.
_FALSE_ALARMS = {1: 0.05, 2: 0.02}
_FEWEST_HITS = 5
_FEWEST_TASKS = 2
_WIDEST = 0.6
_LEAST_LIFT = 1.5
_LEAST_LIFT_OF_A_SETTING = 1.1
_BEYOND_THE_MODEL = 2.0
"""The z that a trait must keep once each model's own rate is allowed for."""
_EXTENDED = 30
_TESTED = 12
_WORTH_A_SECOND_TRAIT = 0.1
_LEAST_Z = 2.0
_MOST_RULES = 15
_SHUFFLES = 499
_MANY_LONE_RUNS = 100


class Conjunction(NamedTuple):
    columns: tuple[int, ...]
    p: float
    """The chance that some conjunction of its length would look as good if only the task mattered."""


class Search:
    """Each rule takes its runs out of the search, so that the next must explain other failures."""

    def __init__(self, runs: Sequence[Assessment], traits: Flags, settings: Flags) -> None:
        """`traits` has a row for each run, and its columns from the deepest. `settings` marks columns."""
        strata = _strata(runs)
        order = np.argsort(strata, kind="stable")
        self._stratum, self._traits, self._settings = strata[order], traits[order], settings
        self._failed = np.array([run.outcome == "fail" for run in runs])[order]
        self._task = _numbered([run.siblings or run.id for run in runs])[order]
        self._model = _numbered([run.model or "" for run in runs])[order]
        self._left = np.ones(len(runs), dtype=bool)
        self._tried = {1: traits.shape[1], 2: traits.shape[1] * (traits.shape[1] - 1) / 2}

    def conjunctions(self) -> Iterator[Conjunction]:
        for _ in range(_MOST_RULES):
            if not self._failed[self._left].any() or (best := self._best()) is None:
                return
            yield best
            self._left &= ~self._hits(best.columns)

    def _best(self) -> Conjunction | None:
        left = self._left
        strata, traits = Strata(self._stratum[left], self._failed[left]), self._traits[left]
        alone = strata.scores(traits, np.arange(len(traits)))
        pairs: dict[tuple[int, ...], float] = {}
        for first in _highest(alone, _EXTENDED, least=1.0):
            together = strata.scores(traits, np.flatnonzero(traits[:, first]))
            for second in _highest(np.where(together > np.maximum(alone, alone[first]) + 1e-3, together, 0), _TESTED):
                pairs[tuple(sorted((first, second)))] = together[second]
        single = self._surest(strata, [(column,) for column in _highest(alone, len(alone))])
        pair = self._surest(strata, sorted(pairs, key=lambda columns: (-round(pairs[columns], 4), columns)))
        if pair and pair.p <= _FALSE_ALARMS[2] and (single is None or pair.p < _WORTH_A_SECOND_TRAIT * single.p):
            return pair
        if single and single.p > _FALSE_ALARMS[1]:
            # Traits overlap, so multiplying by their number is too harsh. Shuffles are slower and fairer.
            beaten = strata.best_by_chance(traits, _SHUFFLES) >= alone[single.columns[0]] - 1e-3
            single = single._replace(p=(int(beaten.sum()) + 1) / (_SHUFFLES + 1))
        return single if single and single.p <= _FALSE_ALARMS[1] else None

    def _surest(self, strata: Strata, ranked: Sequence[tuple[int, ...]]) -> Conjunction | None:
        found = []
        for columns in ranked:
            hits = self._hits(columns)
            if self._is_worth_a_mode(hits, columns) and self._outlasts_the_model(strata, hits[self._left]):
                found.append(Conjunction(columns, strata.p_value(hits[self._left]) * self._tried[len(columns)]))
            if len(found) == _TESTED:
                break
        return min(found, key=lambda each: (float(f"{each.p:.3g}"), each.columns), default=None)

    def _hits(self, columns: tuple[int, ...]) -> Flags:
        return np.asarray(self._traits[:, columns].all(axis=1))

    def _is_worth_a_mode(self, hits: Flags, columns: tuple[int, ...]) -> bool:
        new = hits & self._left
        if self._failed[new].sum() < _FEWEST_HITS or len(set(self._task[new])) < _FEWEST_TASKS:
            return False
        base, rate = self._failed.mean(), min(self._failed[hits].mean(), self._failed[new].mean())
        if self._settings[list(columns)].all():
            return bool(rate >= _LEAST_LIFT_OF_A_SETTING * base)
        # Where most runs fail, no lift of 1.5 is possible, and halving the passes is as telling.
        return bool(hits.mean() <= max(_WIDEST, base) and rate >= min(_LEAST_LIFT * base, (1 + base) / 2))

    def _outlasts_the_model(self, strata: Strata, hits: Flags) -> bool:
        """A weak model's harmless habits go with failure too."""
        model = self._model[self._left]
        usual = np.bincount(model, weights=strata.surprise) / np.maximum(np.bincount(model), 1)
        score = strata.scores(hits[:, None], np.arange(len(hits)), strata.surprise - usual[model])
        return bool(score[0] >= _BEYOND_THE_MODEL)


def _highest(scores: Floats, most: int, least: float = _LEAST_Z) -> list[int]:
    return [int(column) for column in np.argsort(-scores.round(4), kind="stable")[:most] if scores[column] >= least]


def _numbered(names: Sequence[str]) -> Indices:
    return np.unique(names, return_inverse=True)[1]


def _strata(runs: Sequence[Assessment]) -> Indices:
    """A task's only run can be compared with nothing. Such runs form one group if they are many, or name no task."""
    tasks = [run.siblings or run.id for run in runs]
    sizes = Counter(tasks)
    lone = sum(size == 1 for size in sizes.values())
    pooled = lone >= min(len(runs) / 2, _MANY_LONE_RUNS)
    return _numbered(
        ["" if sizes[t] == 1 and (pooled or not run.task) else t for run, t in zip(runs, tasks, strict=True)]
    )
