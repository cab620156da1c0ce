"""Writing a store's modes to a file."""

import os
from pathlib import Path

from misstep.core.errors import MisstepError
from misstep.core.files import save_text
from misstep.core.masking.gate import masked
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.modes import existing_store, survey_held
from misstep.report.document import TEMPLATES, Contents, render
from misstep.review import profiles_held
from misstep.store import StorePath


def write_report(
    path: str | os.PathLike[str],
    *,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
    redact: bool = False,
) -> None:
    """Write a store's modes as one `.html` or `.md` file. Secrets are masked, and with `redact` personal details."""
    file = Path(path)
    if file.suffix.lower() not in TEMPLATES:
        raise MisstepError(f"cannot tell the format of {file}. End its name in .html or .md.")
    scope, chosen = scope or Scope(), settings_from(settings)
    with existing_store(store, scope, chosen) as held:
        found = survey_held(held, scope, chosen)
        ids = dict.fromkeys(evidence.trace for mode in found.every_mode for evidence in mode.evidence)
        contents = Contents(
            survey=found,
            cited=[held.find(name)[0] for name in ids],
            sources=held.sources(scope),
            scope=str(scope),
            profiles=[] if scope.mode else profiles_held(held, scope, chosen),
        )
    save_text(file, render(masked(contents, personal=redact), file.suffix.lower()))
