"""A correction to the shipped weights, learned from the user's own outcomes."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from misstep.baseline.features import Examined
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


class Refit:
    def __init__(
        self, graded: Sequence[Examined], vocabulary: Vocabulary, signals: Floats, weights: Floats, level: float
    ) -> None:
        self._weights, self._level = weights, level
        self._vocabulary = vocabulary
        shown = [self.marks_of(run) for run in graded]
        counts = Counter(chain.from_iterable(shown))
        # Metadata that is no setting is left out, since it may repeat the outcome under any name.
        usable = (mark for mark in counts if mark.topic != "setup" or _is_setup(mark))
        self._marks = sorted(usable, key=lambda m: (not _is_setup(m), -min(counts[m], len(graded) - counts[m]), m))
        del self._marks[_MOST_MARKS:]
        self._vocabulary = vocabulary.narrowed(self._marks)
        table_of_graded = _Graded(
            failed=np.array([run.assessment.outcome == "fail" for run in graded]),
            signals=signals,
            marks=table_of(shown, self._marks),
        )
        folds = np.array(list(map(_fold, graded)))
        self._whole = self._fit(table_of_graded, np.arange(len(graded)))
        self._without = [self._fit(table_of_graded, np.flatnonzero(folds != fold)) for fold in range(_FOLDS)]

    def marks_of(self, run: Examined) -> Collection[Trait]:
        return self._vocabulary.of(run) | (
            {Trait("model", value=model): None} if (model := run.assessment.model) else {}
        )

    def correction_for(self, run: Examined) -> Correction:
        """A graded run is scored by a fit that saw no run of its task."""
        return self._without[_fold(run)] if run.assessment.outcome else self._whole

    def _fit(self, table_of_graded: _Graded, rows: Indices) -> Correction:
        failed = table_of_graded.failed[rows].astype(float)
        # People often grade only the failures, and those alone would teach that every run fails.
        if len(set(failed)) < 2:
            return Correction(0.0, np.zeros_like(self._weights), {}, [], is_calibrated=False)
        signals, table = table_of_graded.signals[rows], table_of_graded.marks[rows]
        shipped, usual = signals @ self._weights, table.mean(axis=0)
        features = np.column_stack([np.ones(len(rows)), shipped - shipped.mean(), signals, table - usual])
        pulls = [_PULL_ON_LEVEL, _PULL_ON_SLOPE, *[_PULL_ON_SIGNALS] * len(self._weights)]
        pulls += [_PULL_ON_SETUP if _is_setup(mark) else _PULL_ON_TRAITS for mark in self._marks]
        fitted = fit_logistic(features, failed, np.array(pulls), self._level + shipped, np.ones(len(rows)))
        (level, slope), of_signals, of_marks = np.split(fitted, [2, 2 + len(self._weights)])
        marks = dict(zip(self._marks, of_marks.tolist(), strict=True))
        return Correction(
            level=float(level - slope * shipped.mean() - usual @ of_marks),
            signals=of_signals + slope * self._weights,
            marks=marks,
            telling=sorted(mark for mark, weight in marks.items() if weight >= LEAST_REASON),
            is_calibrated=len(rows) >= _OUTCOMES_TO_CALIBRATE,
        )


def _is_setup(mark: Trait) -> bool:
    return mark.topic == "model" or mark.is_configuration


def _fold(run: Examined) -> int:
    """By the task that it claims, which other runs cannot change."""
    return crc32(run.group.partition("-")[0].encode()) % _FOLDS
