"""What changed between two groups of runs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

import numpy as np

from misstep.core.label import NOT_THE_AGENTS
from misstep.modes import Heading
from misstep.review.rates.observation import Observation, Test, task_of
from misstep.review.rates.profiles import HARMS, Group, has_harm
from misstep.review.rates.records import Change, Comparison, ModeChange, Trend
from misstep.stats import Design, Floats, Interval, difference

_ORDER = get_args(Trend)

Measured = tuple[Interval, Floats]


def compare(
    before: Group,
    after: Group,
    modes: Sequence[Heading],
    members: Mapping[str, Collection[int]],
    task_numbers: Mapping[str, int],
) -> Comparison:
    """`members` has the keys of each mode's runs."""
    changes = _mode_changes(before, after, modes, members, task_numbers)
    comparison = Comparison(
        against=before.name or "",
        failure_rate=None,
        impacts={},
        modes=sorted(changes, key=lambda each: (_ORDER.index(each.change), -abs(each.found_in.difference), each.slug)),
    )
    if before.observation and after.observation:
        both = (before.observation, after.observation)
        comparison.failure_rate = _change(*(_measured(each) for each in both))
        comparison.impacts = {harm: _change(*(_measured(each, has_harm(harm)) for each in both)) for harm in HARMS}
    return comparison


def _measured(seen: Observation, test: Test | None = None) -> Measured:
    return seen.interval(test, across_tasks=True), seen.residuals_of_tasks(test)


def _change(before: Measured, after: Measured) -> Change:
    ends = (before[0].estimate, after[0].estimate, *difference(*before, *after))
    return Change(*(round(end, 6) for end in ends))


def _mode_changes(
    before: Group,
    after: Group,
    modes: Sequence[Heading],
    members: Mapping[str, Collection[int]],
    task_numbers: Mapping[str, int],
) -> Iterator[ModeChange]:
    sides = [[run for run in group.eligible if run.verdict not in NOT_THE_AGENTS] for group in (before, after)]
    if not all(sides):
        return
    keys = [np.array([run.key for run in runs]) for runs in sides]
    designs = [Design(np.ones(len(runs)), np.array([task_numbers[task_of(run)] for run in runs])) for runs in sides]
    for mode in modes:
        hits = [np.isin(each, list(members[mode.slug])) for each in keys]
        earlier, later = (int(each.sum()) for each in hits)
        if not earlier + later:
            continue
        pairs = zip(designs, hits, strict=True)
        share = _change(*((d.across_tasks(each), d.residuals_of_tasks(each, len(task_numbers))) for d, each in pairs))
        moved: Trend = "unclear" if not share.is_clear else "more" if share.difference > 0 else "fewer"
        yield ModeChange(
            slug=mode.slug,
            title=mode.title,
            status=mode.status,
            change="new" if not earlier else "gone" if not later else moved,
            runs_before=earlier,
            runs_after=later,
            found_in=share,
        )
