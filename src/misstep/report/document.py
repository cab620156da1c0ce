"""The report: one file that needs nothing else to open."""

from pathlib import PurePath
from typing import Any

import jinja2
from msgspec import Struct

from misstep.core.text import as_markdown_text, printable
from misstep.core.trace import Trace
from misstep.modes import SourceCount, Survey, context_of
from misstep.report import words
from misstep.review import Profile

TEMPLATES = {".html": "report.html", ".htm": "report.html", ".md": "report.md"}


class Contents(Struct, kw_only=True):
    """A survey with the runs that its evidence cites: all that a report is made from."""

    survey: Survey
    cited: list[Trace]
    sources: list[SourceCount]
    scope: str
    profiles: list[Profile]


def render(contents: Contents, suffix: str) -> str:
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
    cited = {trace.id: trace for trace in contents.cited}

    # Whoever the report is forwarded to has no use for the sender's folders.
    environment.filters["file_name"] = lambda file: PurePath(file).name
    environment.globals |= {"words": words}
    template = environment.get_template(TEMPLATES[suffix])
    return template.render(
        survey=contents.survey,
        sources=contents.sources,
        scope=contents.scope,
        profiles=contents.profiles,
        context_of=lambda evidence: context_of(evidence, cited[evidence.trace]),
    )


def _as_page_text(value: Any) -> Any:
    # A macro's own markup is a subclass of str, and has been through here already.
    return printable(value) if type(value) is str else value
