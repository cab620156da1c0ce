"""Which runs a run is compared with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from misstep.baseline.features import Features

T = TypeVar("T")

LARGEST_PANEL = 60


def by_task(runs: Iterable[Features]) -> list[list[Features]]:
    """Graded runs first, in an order that depends neither on the input's nor on how they were graded."""
    tasks = defaultdict(list)
    for run in sorted(runs, key=lambda run: (not run.outcome, run.digest, run.id)):
        tasks[run.siblings or (None, run.id)].append(run)
    return list(tasks.values())


def panel_of(task: Sequence[T]) -> Sequence[T]:
    """The runs that all of a task's are compared with: as many as are worth the time."""
    return task[: LARGEST_PANEL + 1]
