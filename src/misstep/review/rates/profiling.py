"""The profiles of the runs in a scope, by group or for two groups compared."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from misstep.core.errors import MisstepError, StoreError, suggestion
from misstep.core.label import PAGE, QUEUE
from misstep.core.scope import Scope
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.core.times import stamp
from misstep.modes import Heading, Store, Summary, existing_store, headings_in
from misstep.review.pulls import PullStore
from misstep.review.rates.comparison import compare as comparison_of
from misstep.review.rates.grouping import values_by
from misstep.review.rates.observation import Drawn, task_of
from misstep.review.rates.profiles import group_of, profile_of, ranked
from misstep.review.rates.records import Profile
from misstep.review.sampling.tables import SampleStore
from misstep.review.wording import partial_pulls
from misstep.store import StorePath

Groups = dict[str | None, list[Summary]]

_TRIED_FOR_A_COMPARISON = ("agent", "tag", "model", "day", "week", "month")
_RESULTS = re.compile(r"\brun\.(?:outcome|risk|modes|impact)\b|\bfindings\b")
_CHOSEN_BY_RESULT = "This scope chooses runs by what was found in them, so the rate is not the agent's."


def profile(
    *,
    by: str | None = None,
    compare: tuple[str, str] | datetime | None = None,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
) -> list[Profile]:
    """One for each agent, or for each value of `by`, the best first.

    `compare` names an earlier and a later group, or the moment that parts two periods. Only those two are then given,
    and the later has the `comparison`.
    """
    chosen = settings_from(settings)
    with existing_store(store, scope, chosen) as held:
        return profiles_in(held, scope or Scope(), chosen, by, compare)


def profiles_in(
    held: Store,
    scope: Scope,
    settings: Settings,
    by: str | None = None,
    compare: tuple[str, str] | datetime | None = None,
) -> list[Profile]:
    sides = held.people.curation().sides
    runs = [run._replace(side=sides[run.cause]) if run.cause in sides else run for run in held.summaries.all(scope)]
    if compare is None:
        by, runs_of = by or "agent", _grouped(by or "agent", runs, held, scope)
    else:
        by, runs_of = _two_groups(by, compare, runs, held, scope)
    tasks = {task: number for number, task in enumerate(dict.fromkeys(map(task_of, runs)))}
    samples = _samples(held)
    groups = [group_of(name, own, samples, tasks) for name, own in runs_of.items()]
    profiles = [profile_of(group, by, settings.profile.weights) for group in groups]
    everywhere = headings_in(held, Scope()).modes
    members = defaultdict(set, held.summaries.members(scope))
    unseen = [mode.slug for mode in everywhere if _is_new(mode, len(members[mode.slug]))]
    pulls = PullStore(held).partial()
    for each, group in zip(profiles, groups, strict=True):
        keys = {run.key for run in group.runs}
        each.new_modes = [slug for slug in unseen if not keys.isdisjoint(members[slug])]
        each.notes += partial_pulls(pulls, keys)
        each.notes += [_CHOSEN_BY_RESULT] * bool(scope.mode or _RESULTS.search(scope.where or ""))
    if compare is None:
        return ranked(profiles)
    comparison = comparison_of(groups[0], groups[1], everywhere, members, tasks)
    new = [each.slug for each in comparison.modes if each.change == "new"]
    both = ranked([profiles[0], replace(profiles[1], comparison=comparison, new_modes=new)])
    return sorted(both, key=lambda each: each.comparison is not None)


def _samples(held: Store) -> list[Drawn]:
    """A file answers the samples if most of its rows are their picks. So does the app's queue, and not a run's page."""
    draws, sources = SampleStore(held).all(), held.people.traces_by_source()
    picked = {pick.trace for draw in draws for pick in draw.picks}
    answers = (
        traces
        for source, traces in sources.items()
        if source == QUEUE or (source != PAGE and 2 * len(traces & picked) >= len(traces))
    )
    browsed = set().union(*sources.values()).difference(*answers)
    skipped = {each.trace for each in held.people.skips()}
    return [Drawn(draw, SampleStore(held).population(draw.number), browsed, skipped) for draw in draws]


def _is_new(mode: Heading, runs_in_scope: int) -> bool:
    """Nobody has decided on it, and no run outside the scope shows it."""
    return mode.status == "proposed" and mode.runs == runs_in_scope


def _grouped(by: str, runs: Sequence[Summary], held: Store, scope: Scope) -> Groups:
    values = values_by(by, runs, held, scope)
    groups: Groups = defaultdict(list)
    for run in runs:
        for value in values.get(run.key) or (None,):
            groups[value].append(run)
    return dict(groups)


def _two_groups(
    by: str | None, compare: tuple[str, str] | datetime, runs: Sequence[Summary], held: Store, scope: Scope
) -> tuple[str, Groups]:
    if isinstance(compare, datetime):
        if by is not None:
            raise MisstepError("two periods are compared as wholes, so --by has no place. Narrow them with --agent.")
        return "period", _periods(stamp(compare), runs)
    if compare[0] == compare[1]:
        raise MisstepError(f"{compare[0]} is named twice. Compare it with another.")
    names: list[str] = []
    for dimension in [by] if by else _TRIED_FOR_A_COMPARISON:
        groups = _grouped(dimension, runs, held, scope)
        if all(name in groups for name in compare):
            return dimension, {name: groups[name] for name in compare}
        names += filter(None, groups)
    what = by or "agent, tag, model or period"
    if missing := next((name for name in compare if name not in names), None):
        hint = suggestion(missing, names, f"`misstep profile --by {by or 'tag'}` lists some.")
        raise StoreError(f"no run in scope has the {what} {missing}. {hint}")
    raise StoreError(f"{compare[0]} and {compare[1]} are not of one kind. Name two of the same {what}.")


def _periods(moment: str, runs: Sequence[Summary]) -> Groups:
    shown = moment.removesuffix("T00:00:00.000Z")
    periods: Groups = {
        f"before {shown}": [run for run in runs if run.time < moment],
        f"from {shown}": [run for run in runs if run.time >= moment],
    }
    if empty := next((name for name, own in periods.items() if not own), None):
        raise StoreError(f"no run in scope is {empty}.")
    return periods
