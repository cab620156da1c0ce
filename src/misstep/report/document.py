"""The report: one file that needs nothing else to open."""

import re
from pathlib import PurePath
from typing import Any

import jinja2

from misstep.core.mode import Casebook
from misstep.report import rates, wording
from misstep.report.steps import context_of

TEMPLATES = {".html": "report.html", ".htm": "report.html", ".md": "report.md"}

_MARKDOWN_ACTIVE = re.compile(r"[\\`*\[\]<>|~&!#$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.|(?<=\w)@")


def render(casebook: Casebook, suffix: str) -> str:
    is_markdown = suffix == ".md"
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=not is_markdown,
        finalize=as_markdown_text if is_markdown else _as_page_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    cited = {trace.id: trace for trace in casebook.cited}

    # Whoever the report is forwarded to has no use for the sender's folders.
    environment.filters["file_name"] = lambda file: PurePath(file).name
    environment.globals |= {"words": wording, "rates": rates}
    template = environment.get_template(TEMPLATES[suffix])
    return template.render(
        survey=casebook.survey,
        sources=casebook.sources,
        scope=casebook.scope,
        profiles=casebook.profiles,
        context_of=lambda evidence: context_of(evidence, cited[evidence.trace]),
    )


def _as_page_text(value: Any) -> Any:
    # A macro's own markup is a subclass of str, and has been through here already.
    return wording.printable(value) if type(value) is str else value


def as_markdown_text(value: Any) -> Any:
    return _MARKDOWN_ACTIVE.sub(r"\\\g<0>", wording.one_line(value)) if isinstance(value, str) else value
