"""Runs of other tasks that were asked something similar. They stand in for siblings where there are none."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from misstep.compare.agreement import distance
from misstep.core.sketch import Examined, Sketch

_NEAREST = 4
_RUNS_OF_A_TASK = 30


def tools_of(sketch: Sketch) -> frozenset[str]:
    return frozenset(move.tool for move in sketch.own_moves)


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
        self._lengths = np.array([self._length(sketches[0].request) for sketches in by_task.values()])

    def disagreement(self, run: Examined) -> float:
        """From 0 to 1: how far its tools are from those that similar requests led to."""
        overlap = np.zeros(len(self._tools))
        for stem in run.sketch.request:
            if stem in self._holders:
                overlap[self._holders[stem]] += self._rarity(stem) ** 2
        if run.group in self._row_of:
            overlap[self._row_of[run.group]] = 0
        likeness = overlap / self._lengths
        nearest = [row for row in np.argsort(-likeness.round(6), kind="stable")[:_NEAREST] if likeness[row] > 0]
        if not nearest:
            return math.nan
        own = tools_of(run.sketch)
        apart = [
            sum(runs * distance(own, tools) for tools, runs in self._tools[row].items()) / self._tools[row].total()
            for row in nearest
        ]
        return float(np.average(apart, weights=likeness[nearest]))

    def _rarity(self, stem: str) -> float:
        return math.log((len(self._tools) + 1) / len(self._holders[stem]))

    def _length(self, stems: Sequence[str]) -> float:
        return math.sqrt(sum(self._rarity(stem) ** 2 for stem in stems)) or 1.0
