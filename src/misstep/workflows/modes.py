from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.finding import Gap
from misstep.core.mode import Casebook, GapCount, Mode, Survey
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.discover import Catalogue
from misstep.discover import survey as survey_of
from misstep.store import TraceStore
from misstep.workflows.context import SettingsSource, StorePath, checks_digest, existing_store, settings_from
from misstep.workflows.own_checks import python_checks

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
    for mode in (*found.modes, *found.one_offs, *found.test_faults):
        return mode
    raise StoreError(f"no run in this scope ({scope}) is in the mode {slug}.")


def casebook(*, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None) -> Casebook:
    """A survey with the runs that it cites."""
    scope, chosen = scope or Scope(), settings_from(settings)
    with existing_store(store, scope, chosen) as held:
        found = survey_held(held, scope, chosen)
        modes = (*found.modes, *found.one_offs, *found.test_faults)
        ids = dict.fromkeys(evidence.trace for mode in modes for evidence in mode.evidence)
        return Casebook(
            survey=found, cited=[held.find(name)[0] for name in ids], sources=held.sources(scope), scope=str(scope)
        )


def survey_held(held: TraceStore, scope: Scope, settings: Settings) -> Survey:
    recurring, kinds = held.recurring_causes(settings.scan.min_runs), Catalogue(held.rules.kinds())
    # A mode's denominator and counterexample come from the runs outside it, so it narrows the result and not the input.
    whole = replace(survey_of(held.assessments(replace(scope, mode=None)), recurring, kinds), problems=held.problems())
    current = [checks_digest(each, python_checks()) for each in (settings, settings.with_strict_approval())]
    if outdated := held.count(scope, not_checked_with=current):
        whole.gaps.insert(0, GapCount(_OUTDATED, outdated))
    elif held.analysis.pending_revision() is not None and whole.traces:
        whole.gaps.insert(0, GapCount(_UNCOMPARED, len(whole.traces)))
    if scope.mode is None:
        return whole
    members = [trace for trace in whole.traces if any(d.cause == scope.mode for d in trace.causes)]
    narrowed = survey_of(members, recurring, kinds)
    groups = {
        name: [m for m in getattr(whole, name) if m.slug == scope.mode] for name in ("modes", "one_offs", "test_faults")
    }
    return replace(narrowed, problems=whole.problems, **groups)
