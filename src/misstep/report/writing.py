"""Write a store's modes as one HTML or Markdown file that needs nothing else to open."""

import os
from pathlib import Path, PurePath
from typing import Any

import jinja2
from msgspec import Struct
from msgspec.structs import asdict

from misstep.core.errors import MisstepError
from misstep.core.files import save_text
from misstep.core.masking.gate import masked
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.text import as_markdown_text, printable
from misstep.core.trace import Trace
from misstep.modes import SourceCount, Survey, context_of, existing_store, survey_held
from misstep.report import words
from misstep.review import Profile, profiles_in
from misstep.store import StorePath

TEMPLATES = {".html": "report.html", ".htm": "report.html", ".md": "report.md"}


class Contents(Struct, kw_only=True):
    """A survey with the runs that its evidence cites: all that a report is made from."""

    survey: Survey
    cited: list[Trace]
    sources: list[SourceCount]
    scope: str
    profiles: list[Profile]


def template_environment(*packages: str, is_markdown: bool = False) -> jinja2.Environment:
    """For these packages' templates and the report's. Every plain string is masked and escaped on its way out."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in (*packages, __package__)]),
        autoescape=not is_markdown,
        finalize=as_markdown_text if is_markdown else _as_page_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": words}
    return environment


def _render(contents: Contents, suffix: str) -> str:
    environment = template_environment(is_markdown=suffix == ".md")
    environment.keep_trailing_newline = True
    # Whoever the report is forwarded to has no use for the sender's folders.
    environment.filters["file_name"] = lambda file: PurePath(file).name
    cited = {trace.id: trace for trace in contents.cited}
    return environment.get_template(TEMPLATES[suffix]).render(
        asdict(contents), context_of=lambda evidence: context_of(evidence, cited[evidence.trace])
    )


def _as_page_text(value: Any) -> Any:
    # A macro's own markup is a subclass of str, and has been through here already.
    return printable(value) if type(value) is str else "" if value is None else value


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
            profiles=[] if scope.mode else profiles_in(held, scope, chosen),
        )
    save_text(file, _render(masked(contents, personal=redact), file.suffix.lower()))
