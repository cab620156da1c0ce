from misstep.compare import side_by_side
from misstep.core.finding import AssessedTrace
from misstep.discover import with_modes
from misstep.facts import Facts
from misstep.workflows.context import SettingsSource, StorePath, existing_store, settings_from


def show(trace_id: str, *, store: StorePath = None, settings: SettingsSource = None) -> AssessedTrace:
    """One stored trace and its assessment, by its id or a unique start of it."""
    chosen = settings_from(settings)
    with existing_store(store, settings=chosen) as held:
        trace, assessment = held.find(trace_id)
        beside = []
        if (found := assessment.departure) and found.contrast and found.contrast.trace:
            beside = side_by_side(Facts(trace, chosen), Facts(held.find(found.contrast.trace)[0], chosen))
        return AssessedTrace(trace, with_modes(assessment, held.recurring_causes()), beside)
