import os
from collections.abc import Callable
from pathlib import Path

from misstep.core.finding import AssessedTrace
from misstep.core.masking import masked
from misstep.core.mode import Problem
from misstep.core.saving import save_text
from misstep.core.triage import Triage
from misstep.discover import Catalogue
from misstep.discover import triage as categories
from misstep.formats import Input, ReadOptions
from misstep.report.triage import render_triage
from misstep.store import Terms, TraceStore, connect, store_path
from misstep.workflows.context import SettingsSource, StorePath, existing_store, settings_from
from misstep.workflows.convert import convert
from misstep.workflows.examiner import Examiner
from misstep.workflows.refresh import refresh


def triage(
    runs: Input,
    *,
    output: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    settings: SettingsSource = None,
    store: StorePath = None,
    redact: bool = False,
    on_problem: Callable[[Problem], None] | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Triage:
    """Give each failed run a category and a fix, and write them as Markdown if `output` names a file.

    The runs are checked and compared as a scan would, with the rules of the settings and of the store, if there is
    one. Nothing is stored. Secrets are masked, and with `redact` personal details.
    """
    chosen = settings_from(settings)
    examiner = Examiner(chosen)
    with connect(None, create=True) as database:
        held = TraceStore(database, chosen)
        if store or store_path().exists():
            with existing_store(store) as own:
                held.rules.decide(rule for rule in own.rules.all() if rule.runs or rule.status == "dropped")
        examiner.take_rules(held)
        terms = Terms(examiner, examiner.checked_with)
        with held.writing():
            traces = convert(runs, options=options, on_problem=on_problem, on_notice=on_notice)
            keys = dict.fromkeys(held.writer.add(held.writer.parcel(each, examiner(each)), terms)[0] for each in traces)
        refresh(held, chosen)
        assessed = (AssessedTrace(held.analysis.shown(key), held.analysis.assessment(key)) for key in keys)
        result = masked(categories.triage(assessed, Catalogue(held.rules.kinds()), chosen), personal=redact)
    if output is not None:
        save_text(Path(output), render_triage(result))
    return result
