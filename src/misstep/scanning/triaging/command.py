import os
from collections.abc import Callable
from pathlib import Path

from misstep.core.files import save_text
from misstep.core.finding import AssessedTrace
from misstep.core.masking.gate import masked
from misstep.core.problem import Problem
from misstep.core.settings import SettingsSource, settings_from
from misstep.formats import Input, ReadOptions, convert
from misstep.modes import Catalogue, existing_store, open_store
from misstep.scanning.examiner import Examiner
from misstep.scanning.refreshing import refresh
from misstep.scanning.triaging import categories as categories
from misstep.scanning.triaging.markdown import render_triage
from misstep.scanning.triaging.records import Triage
from misstep.scanning.writing import Terms, Writer
from misstep.store import StorePath, store_path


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
    with open_store(None, chosen, create=True) as held:
        if store or store_path().exists():
            with existing_store(store) as own:
                held.rules.decide(rule for rule in own.rules.all() if rule.runs or rule.status == "dropped")
        examiner.take_rules(held)
        terms = Terms(examiner, examiner.checked_with)
        with held.writing():
            traces = convert(runs, options=options, on_problem=on_problem, on_notice=on_notice)
            keys = dict.fromkeys(Writer(held).add(Writer(held).pack(each, examiner(each)), terms)[0] for each in traces)
        refresh(held, chosen)
        assessed = (AssessedTrace(held.shown(key), held.analysis.assessment(key)) for key in keys)
        result = masked(categories.triage(assessed, Catalogue(held.rules.kinds()), chosen), personal=redact)
    if output is not None:
        save_text(Path(output), render_triage(result))
    return result
