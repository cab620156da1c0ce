"""Search one or two traits at a time for those that go with failure within a task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from misstep.baseline.features import Features
from misstep.baseline.mining.scoring import Scores
from misstep.stats import Flags, Floats, Indices, Strata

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

    def __init__(self, runs: Sequence[Features], traits: Flags, settings: Flags) -> None:
        """`traits` has a row for each run, and its columns from the deepest. `settings` marks columns."""
        strata = _strata(runs)
        order = np.argsort(strata, kind="stable")
        self._stratum, self._traits, self._settings = strata[order], np.ascontiguousarray(traits[order]), settings
        self._columns = np.ascontiguousarray(self._traits.T)
        self._failed = np.array([run.outcome == "fail" for run in runs])[order]
        self._task = _numbered([run.siblings or run.id for run in runs])[order]
        self._model = _numbered([run.model or "" for run in runs])[order]
        self._base = self._failed.mean()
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
        strata, mixed = Strata(self._stratum[left], self._failed[left]), left.copy()
        # A group in which all runs fare alike tells nothing.
        mixed[left] = strata.surprise != 0
        scores = Scores(self._stratum[mixed], self._failed[mixed], self._traits[mixed])
        alone = scores.alone()
        firsts = _highest(alone, _EXTENDED, least=1.0)
        pairs: dict[tuple[int, ...], float] = {}
        for first, together in zip(firsts, scores.together_with(firsts), strict=True):
            for second in _highest(np.where(together > np.maximum(alone, alone[first]) + 1e-3, together, 0), _TESTED):
                pairs[tuple(sorted((first, second)))] = together[second]
        single = self._surest(strata, mixed, [(column,) for column in _highest(alone, len(alone))])
        pair = self._surest(strata, mixed, sorted(pairs, key=lambda columns: (-round(pairs[columns], 4), columns)))
        if pair and pair.p <= _FALSE_ALARMS[2] and (single is None or pair.p < _WORTH_A_SECOND_TRAIT * single.p):
            return pair
        if single and single.p > _FALSE_ALARMS[1]:
            # Traits overlap, so multiplying by their number is too harsh. Shuffles are slower and fairer.
            beaten = strata.best_by_chance(self._traits[left], _SHUFFLES) >= alone[single.columns[0]] - 1e-3
            single = single._replace(p=(int(beaten.sum()) + 1) / (_SHUFFLES + 1))
        return single if single and single.p <= _FALSE_ALARMS[1] else None

    def _surest(self, strata: Strata, mixed: Flags, ranked: Sequence[tuple[int, ...]]) -> Conjunction | None:
        found, telling = [], Strata(self._stratum[mixed], self._failed[mixed])
        for columns in ranked:
            hits = self._hits(columns)
            if self._is_worth_a_mode(hits, columns) and self._outlasts_the_model(strata, hits[self._left]):
                found.append(Conjunction(columns, telling.p_value(hits[mixed]) * self._tried[len(columns)]))
            if len(found) == _TESTED:
                break
        return min(found, key=lambda each: (float(f"{each.p:.3g}"), each.columns), default=None)

    def _hits(self, columns: tuple[int, ...]) -> Flags:
        return np.asarray(self._columns[list(columns)].all(axis=0))

    def _is_worth_a_mode(self, hits: Flags, columns: tuple[int, ...]) -> bool:
        new = hits & self._left
        failures, new_failures = np.count_nonzero(hits & self._failed), np.count_nonzero(new & self._failed)
        if new_failures < _FEWEST_HITS or np.count_nonzero(np.bincount(self._task[new])) < _FEWEST_TASKS:
            return False
        base, rate = self._base, min(failures / np.count_nonzero(hits), new_failures / np.count_nonzero(new))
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
    high = np.flatnonzero(scores >= least)
    return [int(column) for column in high[np.argsort(-scores[high].round(4), kind="stable")[:most]]]


def _numbered(names: Sequence[str]) -> Indices:
    return np.unique(names, return_inverse=True)[1]


def _strata(runs: Sequence[Features]) -> Indices:
    """A task's only run can be compared with nothing. Such runs form one group if they are many, or name no task."""
    tasks = [run.siblings or run.id for run in runs]
    sizes = Counter(tasks)
    lone = sum(size == 1 for size in sizes.values())
    pooled = lone >= min(len(runs) / 2, _MANY_LONE_RUNS)
    return _numbered(
        ["" if sizes[t] == 1 and (pooled or not run.task) else t for run, t in zip(runs, tasks, strict=True)]
    )
