"""A correction to the shipped weights, learned from the user's own outcomes."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.mining.traits import Trait, Vocabulary, table_of
from misstep.stats import Flags, Floats, Indices, fit_logistic

LEAST_REASON = 0.1
"""The least weight, in log-odds, that is worth giving as a reason."""

_FOLDS = 5
_MOST_MARKS = 300
_OUTCOMES_TO_CALIBRATE = 20
# The precision of each prior. A weight moves about halfway once its feature has four times as many runs.
_PULL_ON_LEVEL = 0.5
_PULL_ON_SLOPE = 10.0
_PULL_ON_SIGNALS = 20.0
_PULL_ON_SETUP = 2.0
_PULL_ON_TRAITS = 30.0


class Correction(NamedTuple):
    level: float
    signals: Floats
    """What to add to each signal's shipped weight."""
    marks: dict[Trait, float]
    telling: list[Trait]
    """The marks that are heavy enough to be reasons."""
    is_calibrated: bool
    """It saw enough outcomes, of both kinds."""

    def level_with(self, marks: Collection[Trait]) -> float:
        return self.level + math.fsum(filter(None, map(self.marks.get, marks)))


class _Graded(NamedTuple):
    """A row for each graded run."""

    failed: Flags
    signals: Floats
    marks: Flags

    def at(self, rows: Indices) -> "_Graded":
        return _Graded(self.failed[rows], self.signals[rows], self.marks[rows])


class Refit(Struct):
    vocabulary: Vocabulary
    whole: Correction
    without: list[Correction]
    """For each fold of the tasks, the fit that left it out."""

    @classmethod
    def learn(
        cls, graded: Sequence[Features], vocabulary: Vocabulary, signals: Floats, weights: Floats, level: float
    ) -> "Refit":
        shown = [_marks_of(run, vocabulary) for run in graded]
        counts = Counter(chain.from_iterable(shown))
        # Metadata that is no setting is left out, since it may repeat the outcome under any name.
        usable = (mark for mark in counts if mark.topic != "setup" or _is_setup(mark))
        marks = sorted(usable, key=lambda m: (not _is_setup(m), -min(counts[m], len(graded) - counts[m]), m))
        del marks[_MOST_MARKS:]
        table = _Graded(np.array([run.outcome == "fail" for run in graded]), signals, table_of(shown, marks))
        folds = np.array(list(map(_fold, graded)))
        parts = [np.arange(len(graded)), *(np.flatnonzero(folds != fold) for fold in range(_FOLDS))]
        whole, *without = (_fit(table.at(rows), marks, weights, level) for rows in parts)
        return cls(vocabulary.narrowed(marks), whole, without)

    def marks_of(self, run: Features) -> Collection[Trait]:
        return _marks_of(run, self.vocabulary)

    def correction_for(self, run: Features) -> Correction:
        """A graded run is scored by a fit that saw no run of its task."""
        return self.without[_fold(run)] if run.outcome else self.whole


def _marks_of(run: Features, vocabulary: Vocabulary) -> Collection[Trait]:
    return vocabulary.of(run) | ({Trait("model", value=run.model): None} if run.model else {})


def _fit(graded: _Graded, marks: Sequence[Trait], weights: Floats, shipped_level: float) -> Correction:
    failed, ones = graded.failed.astype(float), np.ones(len(graded.failed))
    # People often grade only the failures, and those alone would teach that every run fails.
    if len(set(failed)) < 2:
        return Correction(0.0, np.zeros_like(weights), {}, [], is_calibrated=False)
    shipped, usual = graded.signals @ weights, graded.marks.mean(axis=0)
    columns = np.column_stack([ones, shipped - shipped.mean(), graded.signals, graded.marks - usual])
    pulls = [_PULL_ON_LEVEL, _PULL_ON_SLOPE, *[_PULL_ON_SIGNALS] * len(weights)]
    pulls += [_PULL_ON_SETUP if _is_setup(mark) else _PULL_ON_TRAITS for mark in marks]
    fitted = fit_logistic(columns, failed, np.array(pulls), shipped_level + shipped, ones)
    (level, slope), of_signals, of_marks = np.split(fitted, [2, 2 + len(weights)])
    weighed = dict(zip(marks, of_marks.tolist(), strict=True))
    return Correction(
        level=float(level - slope * shipped.mean() - usual @ of_marks),
        signals=of_signals + slope * weights,
        marks=weighed,
        telling=sorted(mark for mark, weight in weighed.items() if weight >= LEAST_REASON),
        is_calibrated=len(failed) >= _OUTCOMES_TO_CALIBRATE,
    )


def _is_setup(mark: Trait) -> bool:
    return mark.topic == "model" or mark.is_configuration


def _fold(run: Features) -> int:
    """By the task that it claims, which other runs cannot change."""
    return crc32(run.group.partition("-")[0].encode()) % _FOLDS
