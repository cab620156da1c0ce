"""Runs of other tasks that were asked something similar. They stand in for siblings where there are none."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from misstep.baseline.features import Examined, Sketch
from misstep.baseline.siblings.agreement import distance

_NEAREST = 4
_RUNS_OF_A_TASK = 30


def tools_of(sketch: Sketch) -> frozenset[str]:
    return frozenset([move.tool for move in sketch.moves if not move.by_user])


class Neighbours:
    def __init__(self, runs: Sequence[Examined]) -> None:
        by_task = defaultdict(list)
        for run in runs:
            by_task[run.group].append(run.sketch)
        self._row_of = {task: row for row, task in enumerate(by_task)}
        self._tools = [Counter(map(tools_of, sketches[:_RUNS_OF_A_TASK])) for sketches in by_task.values()]
        holders = defaultdict(list)
        for row, sketches in enumerate(by_task.values()):
            for stem in sketches[0].request:
                holders[stem].append(row)
        self._holders = {stem: np.array(rows) for stem, rows in holders.items()}
        self._weights = {stem: math.log((len(by_task) + 1) / len(rows)) ** 2 for stem, rows in holders.items()}
        self._lengths = np.array([self._length(sketches[0].request) for sketches in by_task.values()])

    def disagreements(self, runs: Sequence[Examined]) -> list[float]:
        """For runs of one task, from 0 to 1: how far each one's tools are from those that similar requests led to."""
        nearest, apart = cache(self._nearest), cache(self._apart)
        found = []
        for run in runs:
            own, rows = tools_of(run.sketch), nearest(run.group, *run.sketch.request)
            weighed = sum(likeness * apart(own, row) for row, likeness in rows.items())
            found.append(weighed / sum(rows.values()) if rows else math.nan)
        return found

    def _nearest(self, task: str, *request: str) -> dict[int, float]:
        if not (stems := [stem for stem in request if stem in self._holders]):
            return {}
        holders = [self._holders[stem] for stem in stems]
        weights = np.array([self._weights[stem] for stem in stems]).repeat(list(map(len, holders)))
        likeness = np.bincount(np.concatenate(holders), weights, len(self._tools)) / self._lengths
        if task in self._row_of:
            likeness[self._row_of[task]] = 0
        left, nearest = likeness.round(6), {}
        for _ in range(_NEAREST):
            row = int(left.argmax())
            nearest[row], left[row] = float(likeness[row]), -1
        return {row: value for row, value in nearest.items() if value > 0}

    def _apart(self, own: frozenset[str], row: int) -> float:
        return sum(runs * distance(own, tools) for tools, runs in self._tools[row].items()) / self._tools[row].total()

    def _length(self, stems: Sequence[str]) -> float:
        return math.sqrt(sum(self._weights[stem] for stem in stems)) or 1.0
