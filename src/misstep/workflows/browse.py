"""Lists and trends that stay quick however many runs the store holds."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from misstep.core.errors import RuleError
from misstep.core.mode import Evidence
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.core.summary import Summary
from misstep.store import TraceStore
from misstep.workflows.grouping import week_of
from misstep.workflows.search import finder
from misstep.workflows.where import tester

_SECONDS_PER_PAGE = 0.4
_MOST_POINTS = 45


class Listing(NamedTuple):
    rows: list[tuple[Summary, Evidence | None]]
    searched: int
    """How far down the ranking it got."""
    of: int


class Trend(NamedTuple):
    unit: str
    points: list[tuple[str, int, int]]
    """Each period or tag, with the mode's runs and all runs."""


def listing(
    held: TraceStore, scope: Scope, settings: Settings, *, kind: str, text: str, skip: int, size: int
) -> Listing:
    """The most suspect runs that match. A search stops when its time is up, and can go on from `searched`."""
    plain = replace(scope, where=None)
    holds = tester(scope.where, held, settings) if scope.where else None
    find, wanted = finder(text, held) if text else None, text.casefold()
    deadline, searched, problem = time.monotonic() + _SECONDS_PER_PAGE, skip, None
    rows: list[tuple[Summary, Evidence | None]] = []
    for run in held.summaries.ranked(plain, kind, skip=skip):
        searched += 1
        found = find(run.key) if find else None
        if not find or found or wanted in run.id.casefold() or wanted == (run.task or "").casefold():
            answer = holds(run.key) if holds else True
            rows += [(run, found)] * (answer is True)
            problem = answer if isinstance(answer, str) else problem
        if len(rows) >= size or ((find or holds) and time.monotonic() > deadline):
            break
    if problem and not rows and not skip:
        raise RuleError(f"the expression fails: {problem}.")
    return Listing(rows, searched, held.summaries.count(plain, kind))


def trends(held: TraceStore, slug: str, scope: Scope) -> list[Trend]:
    """Over time and over tags, wherever there are several."""
    days, tags = (
        (
            held.summaries.runs_by(unit, replace(scope, mode=slug)),
            held.summaries.runs_by(unit, replace(scope, mode=None)),
        )
        for unit in ("day", "tag")
    )
    by_tag = Trend("tag", [(tag, tags[0].get(tag, 0), runs) for tag, runs in tags[1].items()][-_MOST_POINTS:])
    return [each for each in (_over_time(*days), by_tag) if len(each.points) > 1]


def _over_time(hits: dict[str, int], runs: dict[str, int]) -> Trend:
    span = date.fromisoformat(max(runs)) - date.fromisoformat(min(runs)) if runs else timedelta()
    units: dict[str, tuple[int, Callable[[str], str]]] = {"day": (1, str), "week": (7, week_of)}
    fitting = (unit for unit, (days, _) in units.items() if span.days < _MOST_POINTS * days)
    unit = next(fitting, "month")
    period_of = units[unit][1] if unit in units else lambda day: day[:7]
    found, totals = Counter[str](), Counter[str]()
    for day, count in runs.items():
        found[period_of(day)] += hits.get(day, 0)
        totals[period_of(day)] += count
    return Trend(unit, [(period, found[period], count) for period, count in totals.items()][-_MOST_POINTS:])
