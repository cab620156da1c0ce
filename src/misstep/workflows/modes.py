from bisect import insort
from collections.abc import Iterable

from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.finding import Assessment, Gap
from misstep.core.mode import GapCount, Mode, Survey, rank_of
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.discover import Catalogue
from misstep.discover import survey as survey_of
from misstep.discover.describe import dormant
from misstep.facts.membership import places_of
from misstep.store import TraceStore
from misstep.workflows.context import SettingsSource, StorePath, checks_digest, existing_store, settings_from
from misstep.workflows.own_checks import python_checks
from misstep.workflows.trends import add_trends

_OUTDATED = Gap("Checked under other settings, or by another release.", "Scan them again to bring them up to date.")
_UNCOMPARED = Gap("Not yet compared with the newest runs.", "If no scan is running, scan again: it goes on from there.")


def survey(*, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None) -> Survey:
    """The modes and traces of a store: the one named, else `MISSTEP_STORE`, else `.misstep/store.db`."""
    chosen = settings_from(settings)
    with existing_store(store, scope, chosen) as held:
        return survey_held(held, scope or Scope(), chosen)


def find_mode(
    slug: str, *, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None
) -> Mode:
    found = survey(store=store, scope=replace(scope or Scope(), mode=slug), settings=settings)
    for mode in found.every_mode:
        return mode
    raise StoreError(f"no run in this scope ({scope}) is in the mode {slug}.")


def survey_held(held: TraceStore, scope: Scope, settings: Settings) -> Survey:
    # A mode's denominator and counterexample come from the runs outside it, so it narrows the result and not the input.
    whole = replace(survey_runs(held, held.assessments(replace(scope, mode=None)), settings), problems=held.problems())
    curation = held.people.curation()
    for mode in (dormant(slug, len(whole.traces), curation) for slug in curation.decided_beyond(held.causes())):
        insort(whole.modes if mode.status == "confirmed" else whole.rejected, mode, key=rank_of)
    add_trends(whole.every_mode, held, replace(scope, mode=None))
    current = [checks_digest(each, python_checks()) for each in (settings, settings.with_strict_approval())]
    if outdated := held.count(scope, not_checked_with=current):
        whole.gaps.insert(0, GapCount(_OUTDATED, outdated))
    elif held.analysis.pending_revision() is not None and whole.traces:
        whole.gaps.insert(0, GapCount(_UNCOMPARED, len(whole.traces)))
    if scope.mode is None:
        return whole
    narrowed = survey_runs(held, [trace for trace in whole.traces if scope.mode in places_of(trace)], settings)
    groups = {
        name: [mode for mode in getattr(whole, name) if mode.slug == scope.mode]
        for name in ("modes", "one_offs", "test_faults", "rejected")
    }
    return replace(narrowed, problems=whole.problems, **groups)


def survey_runs(held: TraceStore, runs: Iterable[Assessment], settings: Settings) -> Survey:
    recurring = held.recurring_causes(settings.scan.min_runs)
    return survey_of(runs, recurring, Catalogue(held.rules.kinds()), held.people.curation())
