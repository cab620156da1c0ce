"""Which runs a run is compared with."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from misstep.core.sketch import Examined

T = TypeVar("T")

LARGEST_PANEL = 60
_SMALLEST_COHORT = 30


def by_task(runs: Iterable[Examined]) -> list[list[Examined]]:
    """Graded runs first, in an order that depends neither on the input's nor on how they were graded."""
    tasks = defaultdict(list)
    for run in sorted(runs, key=lambda run: (not run.assessment.outcome, run.assessment.digest, run.assessment.id)):
        tasks[run.assessment.siblings or (None, run.assessment.id)].append(run)
    return list(tasks.values())


def panel_of(task: Sequence[T]) -> Sequence[T]:
    """The runs that all of a task's are compared with: as many as are worth the time."""
    return task[: LARGEST_PANEL + 1]


class Cohorts(Generic[T]):
    """Something learned of each agent. One with too few runs borrows from all the runs."""

    def __init__(self, runs: Sequence[Examined], learn: Callable[[Sequence[Examined]], T]) -> None:
        by_agent = defaultdict(list)
        for run in runs:
            by_agent[run.assessment.agent].append(run)
        self._all = learn(runs)
        large = ((agent, own) for agent, own in by_agent.items() if _SMALLEST_COHORT <= len(own) < len(runs))
        self._own = {agent: learn(own) for agent, own in large}

    def of(self, run: Examined) -> T:
        return self._own.get(run.assessment.agent, self._all)
