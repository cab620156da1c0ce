"""Runs of other tasks that were asked something similar. They stand in for siblings where there are none."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.siblings.agreement import distance
from misstep.stats import Floats, Indices

_NEAREST = 4
_RUNS_OF_A_TASK = 30


def tools_of(run: Features) -> frozenset[str]:
    return frozenset([move.tool for move in run.moves if not move.by_user])


class Neighbours(Struct):
    """Each task has a row."""

    row_of: dict[str, int]
    tools: list[list[tuple[frozenset[str], int]]]
    """For each row, how many of its runs used each set of tools."""
    holders: dict[str, Indices]
    """The rows whose request has each stem."""
    weights: dict[str, float]
    lengths: Floats

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Neighbours":
        by_task = defaultdict(list)
        for run in runs:
            by_task[run.group].append(run)
        holders = defaultdict(list)
        for row, own in enumerate(by_task.values()):
            for stem in own[0].request:
                holders[stem].append(row)
        weights = {stem: math.log((len(by_task) + 1) / len(rows)) ** 2 for stem, rows in holders.items()}
        lengths = [math.sqrt(sum(weights[stem] for stem in own[0].request)) or 1.0 for own in by_task.values()]
        return cls(
            row_of={task: row for row, task in enumerate(by_task)},
            tools=[list(Counter(map(tools_of, own[:_RUNS_OF_A_TASK])).items()) for own in by_task.values()],
            holders={stem: np.array(rows) for stem, rows in holders.items()},
            weights=weights,
            lengths=np.array(lengths),
        )

    def disagreements(self, runs: Sequence[Features]) -> list[float]:
        """For runs of one task, from 0 to 1: how far each one's tools are from those that similar requests led to."""
        nearest, apart = cache(self._nearest), cache(self._apart)
        found = []
        for run in runs:
            own, rows = tools_of(run), nearest(run.group, *run.request)
            weighed = sum(likeness * apart(own, row) for row, likeness in rows.items())
            found.append(weighed / sum(rows.values()) if rows else math.nan)
        return found

    def _nearest(self, task: str, *request: str) -> dict[int, float]:
        if not (stems := [stem for stem in request if stem in self.holders]):
            return {}
        holders = [self.holders[stem] for stem in stems]
        weights = np.array([self.weights[stem] for stem in stems]).repeat(list(map(len, holders)))
        likeness = np.bincount(np.concatenate(holders), weights, len(self.tools)) / self.lengths
        if task in self.row_of:
            likeness[self.row_of[task]] = 0
        left, nearest = likeness.round(6), {}
        for _ in range(_NEAREST):
            row = int(left.argmax())
            nearest[row], left[row] = float(likeness[row]), -1
        return {row: value for row, value in nearest.items() if value > 0}

    def _apart(self, own: frozenset[str], row: int) -> float:
        used = self.tools[row]
        return sum(runs * distance(own, tools) for tools, runs in used) / sum(runs for _, runs in used)
