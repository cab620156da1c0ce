import os
from collections.abc import Callable
from pathlib import Path

from misstep.checks import assess, validate_settings
from misstep.core.finding import AssessedTrace
from misstep.core.masking import masked
from misstep.core.mode import Problem
from misstep.core.saving import save_text
from misstep.core.triage import Triage
from misstep.discover import triage as categories
from misstep.formats import Input, ReadOptions
from misstep.report.triage import render_triage
from misstep.workflows.context import SettingsSource, settings_from
from misstep.workflows.convert import convert


def triage(
    runs: Input,
    *,
    output: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    settings: SettingsSource = None,
    redact: bool = False,
    on_problem: Callable[[Problem], None] | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Triage:
    """Give each failed run a category and a fix, and write them as Markdown if `output` names a file.

    No store is used. Secrets are masked, and with `redact` personal details.
    """
    chosen = settings_from(settings)
    validate_settings(chosen)
    traces = convert(runs, options=options, on_problem=on_problem, on_notice=on_notice)
    assessed = (AssessedTrace(trace, assess(trace, chosen)) for trace in traces)
    result = masked(categories.triage(assessed), personal=redact)
    if output is not None:
        save_text(Path(output), render_triage(result))
    return result
