from misstep.baseline import side_by_side
from misstep.core.finding import AssessedTrace
from misstep.core.masking.gate import Secrets, masked
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.trace import Trace
from misstep.facts.view import Facts
from misstep.modes.opening import existing_store
from misstep.store import StorePath


def show(trace_id: str, *, store: StorePath = None, settings: SettingsSource = None) -> AssessedTrace:
    """One stored trace and its assessment, by its id or a unique start of it."""
    chosen = settings_from(settings)
    with existing_store(store, settings=chosen) as held:
        key = held.key_by_start(trace_id)
        trace, assessment = held.trace(key), held.analysis.assessment(key)
        beside = []
        if (found := assessment.departure) and found.contrast and found.contrast.trace:
            sibling = held.trace(held.key_by_start(found.contrast.trace))
            beside = side_by_side(*(Facts(_told_apart(each), chosen) for each in (trace, sibling)))
        return AssessedTrace(trace, held.recurring_causes().with_modes(assessment), masked(beside))


def _told_apart(trace: Trace) -> Trace:
    return Secrets.of(trace).hide(trace, apart=True)
