"""Signals to a risk: the shipped weights, corrected by outcomes, labels and the run's graded siblings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from misstep.compare.latitude import free_text
from misstep.core.finding import Kind, Reason
from misstep.core.sketch import Examined
from misstep.core.taxonomy import Verdict
from misstep.core.trace import Outcome
from misstep.discover.mining import Trait, phrasing
from misstep.discover.norms import Norms
from misstep.discover.risk import weights
from misstep.discover.risk.neighbours import Neighbours
from misstep.discover.risk.refit import Refit
from misstep.discover.risk.signals import SIGNALS, Observed, Scales, read_signals
from misstep.discover.tasks import Cohorts, by_task, panel_for
from misstep.stats.strata import Floats

_WORTH_IN_SIBLINGS = 0.5
"""How many identical graded siblings it takes to count as much as everything else."""
_LEAST_REASON = 0.1
_MOST_REASONS = 5
_SUREST = 0.9999
_OUTCOMES: dict[Verdict, Outcome] = {"genuine": "fail", "pass": "pass"}


class Risk(NamedTuple):
    value: float
    calibrated: bool
    reasons: list[Reason]


class RiskModel:
    def __init__(
        self,
        runs: Sequence[Examined],
        norms: Cohorts[Norms],
        kinds: Mapping[str, Kind],
        verdicts: Mapping[str, Verdict] | None = None,
    ) -> None:
        """People's `verdicts`, by trace id, take the place of those runs' outcomes."""
        self._verdicts = verdicts or {}
        runs = list(map(self._as_labelled, runs))
        self._norms, self._kinds, self._neighbours = norms, kinds, Neighbours(runs)
        tasks = by_task(runs)
        self._free_text = free_text(tasks)
        read: dict[str, Floats] = {}
        for task in tasks:
            observed = list(map(self.observe, task))
            read |= {own.run.assessment.id: self._raw(own, panel_for(own, observed)) for own in observed}
        self._scales = Cohorts(runs, lambda cohort: Scales(np.array([read[r.assessment.id] for r in cohort])))
        shipped = weights.shipped_weights()
        self._level, self._weights = shipped["intercept"], np.array([shipped[signal.name] for signal in SIGNALS])
        graded = [run for run in runs if run.assessment.outcome]
        rows = np.array([self._scales.of(run).apply(read[run.assessment.id]) for run in graded])
        self._refit = Refit(graded, rows, self._weights, self._level) if graded else None

    def observe(self, run: Examined) -> Observed:
        return Observed.of(self._as_labelled(run), self._kinds, self._free_text)

    def signals_of(self, own: Observed, siblings: Sequence[Observed]) -> Floats:
        return self._scales.of(own.run).apply(self._raw(own, siblings))

    def score(self, own: Observed, siblings: Sequence[Observed]) -> Risk:
        run, level, weighed, calibrated = own.run, self._level, self._weights, False
        signals = self.signals_of(own, siblings)
        reasons: list[Reason] = []
        if self._refit:
            correction = self._refit.correction_for(run)
            level, weighed = level + correction.level, weighed + correction.signals
            marks = {mark: correction.marks.get(mark, 0.0) for mark in sorted(self._refit.marks_of(run))}
            level += sum(marks.values())
            reasons += _learned_reasons(marks)
            calibrated = run.assessment.agent in correction.calibrated_for
        reasons += _signal_reasons(run, signals, weighed)
        before = _bounded((1 + math.tanh((level + signals @ weighed) / 2)) / 2)
        if not calibrated:
            before, confirmed = _with_read_rules(before, run, self._kinds)
            reasons += confirmed
        after, lesson = _with_graded_siblings(before, own, siblings)
        telling = sorted((r for r in (*reasons, *lesson) if r.weight >= _LEAST_REASON), key=lambda r: -r.weight)
        return Risk(round(after, 4), calibrated, telling[:_MOST_REASONS])

    def _as_labelled(self, run: Examined) -> Examined:
        if (verdict := self._verdicts.get(run.assessment.id, "unsure")) == "unsure":
            return run
        return replace(run, assessment=replace(run.assessment, outcome=_OUTCOMES.get(verdict)))

    def _raw(self, own: Observed, siblings: Sequence[Observed]) -> Floats:
        return read_signals(own, siblings, self._norms.of(own.run), self._neighbours, self._kinds)


def _signal_reasons(run: Examined, signals: Floats, weighed: Floats) -> Iterator[Reason]:
    """The findings are given as one reason, by name."""
    points: dict[str, float] = defaultdict(float)
    for signal, value, weight in zip(SIGNALS, signals, weighed, strict=True):
        if value > 0:
            points["checks" if signal.name == "diagnosed" else signal.name] += float(value * weight)
    found = dict.fromkeys(each.kind for each in sorted(run.assessment.findings, key=lambda each: not each.stands))
    texts = {signal.name: signal.reason for signal in SIGNALS} | {"checks": f"Checks found {', '.join(found)}."}
    return (Reason(name, texts[name], round(weight, 2)) for name, weight in points.items())


def _learned_reasons(marks: Mapping[Trait, float]) -> Iterator[Reason]:
    for mark, weight in marks.items():
        if weight >= _LEAST_REASON:
            words = f"the {mark.topic} is {mark.value}" if mark.topic in ("agent", "model") else phrasing.words(mark)
            yield Reason("outcomes", f"In other graded runs, it fails more when {words}.", round(weight, 2))


def _with_graded_siblings(risk: float, own: Observed, siblings: Sequence[Observed]) -> tuple[float, list[Reason]]:
    """A sibling that did the same is likely to have been graded the same."""
    graded = [each for each in siblings if each.run.assessment.outcome]
    alike = [(own.likeness.closeness(each.likeness) ** 2, each.run.assessment.outcome == "fail") for each in graded]
    failed, total = sum(weight for weight, fails in alike if fails), sum(weight for weight, _ in alike)
    after = _bounded((_WORTH_IN_SIBLINGS * risk + failed) / (_WORTH_IN_SIBLINGS + total))
    return after, [Reason("graded_siblings", "Runs of its task that did much the same failed.", _shift(risk, after))]


def _with_read_rules(risk: float, run: Examined, kinds: Mapping[str, Kind]) -> tuple[float, list[Reason]]:
    """With no outcomes to weigh a drafted rule by, it counts for as much as a reader agreed with its hits."""
    standing = (kinds[each.kind] for each in run.assessment.findings if each.stands)
    if not (best := max((kind for kind in standing if kind.agreement), key=lambda kind: kind.weight, default=None)):
        return risk, []
    after = _bounded(1 - (1 - risk) * (1 - best.weight))
    return after, [Reason("read_rule", f"A reader bore out the rule {best.name}, which hits it.", _shift(risk, after))]


def _shift(before: float, after: float) -> float:
    return round(math.log(after / (1 - after) * (1 - before) / before), 2)


def _bounded(chance: float) -> float:
    return min(max(chance, 1 - _SUREST), _SUREST)
