"""Lists that stay quick however many runs the store holds."""

import time
from typing import NamedTuple

from msgspec.structs import replace

from misstep.core.errors import RuleError
from misstep.core.finding import Evidence
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.modes.search import finder
from misstep.modes.summary import Summary
from misstep.modes.tables.runs import Store
from misstep.modes.where import tester

_SECONDS_PER_PAGE = 0.4


class Listing(NamedTuple):
    rows: list[tuple[Summary, Evidence | None]]
    searched: int
    """How far down the ranking it got."""
    of: int


def page_of_runs(
    held: Store, scope: Scope, settings: Settings, *, kind: str, text: str, skip: int, size: int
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
