"""Modes from the store's counts, at a cost that does not grow with what their runs hold."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.modes.catalogue import Catalogue
from misstep.modes.describe import describe, dormant
from misstep.modes.grouping import members_by_mode
from misstep.modes.heading import heading_of, heading_without_runs
from misstep.modes.mode import Heading, Mode, rank_of
from misstep.modes.population import Population
from misstep.modes.surveying import support_of
from misstep.modes.tables.runs import Store

_RUNS_READ = 400


class Headings(NamedTuple):
    modes: list[Heading]
    one_offs: list[Heading]
    test_faults: list[Heading]
    rejected: list[Heading]


def headings_in(held: Store, scope: Scope, settings: Settings) -> Headings:
    kinds, curation = Catalogue(held.rules.kinds()), held.people.curation()
    recurring, found = held.recurring_causes(), Headings([], [], [], [])
    shown = [heading_of(slug, tallies, kinds, curation) for slug, tallies in held.summaries.tallies(scope).items()]
    shown += (heading_without_runs(curation.last_seen[s], curation) for s in curation.decided_beyond(held.causes()))
    for each in sorted(shown, key=rank_of):
        failures = found.modes if each.slug in recurring.slugs else found.one_offs
        (found.rejected if each.status == "rejected" else found.test_faults if each.test_fault else failures).append(
            each
        )
    return found


def mode_in_brief(held: Store, slug: str, scope: Scope) -> Mode:
    """Its counts are exact. Its evidence, its counterexample and its `traces` come from its most suspect runs."""
    own, curation = replace(scope, mode=slug), held.people.curation()
    of = held.summaries.count(replace(scope, mode=None))
    runs = [held.analysis.assessment(run.key) for run in islice(held.summaries.ranked(own), _RUNS_READ)]
    if not runs:
        if slug not in curation.last_seen:
            raise StoreError(f"no run in this scope ({scope}) is in the mode {slug}.")
        return dormant(slug, of, curation)
    near = held.summaries.near(list({run.siblings for run in runs if run.siblings}), _RUNS_READ)
    around = {run.id: run for run in (*map(held.analysis.assessment, near), *runs)}
    tallies = held.summaries.tallies(own).get(slug, Counter())
    kinds = Catalogue(held.rules.kinds())
    mode = describe(members_by_mode(runs)[slug], tallies, Population(list(around.values())), kinds, curation)
    graded = {"pass": 0, "fail": 0} | held.summaries.runs_by("outcome", own)
    mode = replace(mode, of=of, graded=graded, reviewed=held.summaries.runs_by("verdict", own).get("genuine", 0))
    return replace(mode, support=support_of(mode, held, scope))
