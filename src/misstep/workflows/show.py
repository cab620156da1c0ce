from misstep.core.finding import AssessedTrace
from misstep.discover import with_modes
from misstep.workflows.context import SettingsSource, StorePath, existing_store, settings_from


def show(trace_id: str, *, store: StorePath = None, settings: SettingsSource = None) -> AssessedTrace:
    """One stored trace and its assessment, by its id or a unique start of it."""
    with existing_store(store) as held:
        trace, assessment = held.find(trace_id)
        return AssessedTrace(
            trace, with_modes(assessment, held.recurring_causes(settings_from(settings).scan.min_runs))
        )
