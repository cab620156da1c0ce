import os
from pathlib import Path

from misstep.core.errors import MisstepError
from misstep.core.masking import masked
from misstep.core.scope import Scope
from misstep.report.document import TEMPLATES, render
from misstep.workflows.context import SettingsSource, StorePath
from misstep.workflows.modes import casebook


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
    text = render(masked(casebook(store=store, scope=scope, settings=settings), personal=redact), file.suffix.lower())
    save_text(file, text)


def save_text(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise MisstepError(f"cannot write {file}: {error.strerror}") from None
