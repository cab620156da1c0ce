"""Faults outside the model that strike every run of the tasks they touch, so that no sibling shows them up."""

from collections.abc import Iterator, Sequence

import numpy as np

from misstep.baseline.features import Features
from misstep.baseline.mining.search import Conjunction
from misstep.stats import Flags, Strata

_FALSE_ALARMS = 0.01
_NEARLY_ALL = 0.9
_FEWEST_TASKS = 3


def across_tasks(runs: Sequence[Features], traits: Flags, left: Flags) -> Iterator[Conjunction]:
    """Single traits whose runs nearly all fail, with each task counted once. `left` marks the unexplained runs.

    A hard task looks just the same, so the caller keeps only what is a fault in itself, such as a blank result.
    """
    failed = np.array([run.outcome == "fail" for run in runs])
    task = np.unique([run.siblings or run.id for run in runs], return_inverse=True)[1]

    def mostly(flags: Flags) -> Flags:
        return np.bincount(task, weights=flags) > np.bincount(task) / 2

    tasks = Strata(np.zeros(task.max() + 1, dtype=np.intp), mostly(failed))
    new = (traits & left[:, None]).sum(axis=0)
    for column in sorted(map(int, np.flatnonzero(new)), key=lambda column: -new[column]):
        hits = traits[:, column]
        is_new = (hits & left).sum() >= _NEARLY_ALL * hits.sum()
        if is_new and failed[hits].mean() >= _NEARLY_ALL and mostly(hits).sum() >= _FEWEST_TASKS:
            p = tasks.p_value(mostly(hits)) * traits.shape[1]
            yield from [Conjunction((column,), p)] if p <= _FALSE_ALARMS else []
