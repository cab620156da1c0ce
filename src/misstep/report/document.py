"""The report: one file that needs nothing else to open."""

import re
from pathlib import PurePath
from typing import Any

import jinja2

from misstep.core.mode import Casebook, Evidence
from misstep.report import wording
from misstep.report.steps import Step, steps_of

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

    def context_of(evidence: Evidence) -> list[Step]:
        trace = cited[evidence.trace]
        requests = [step for step, message in enumerate(trace.messages[: evidence.step]) if message.role == "user"]
        related = [
            near
            for step in evidence.related_steps
            for near in (step, step - 1)
            if near == step or trace.messages[step].role == "tool"
        ]
        shown = [*requests[:1], *related, evidence.step, evidence.step + 1]
        shown += [evidence.step - 1] if evidence.step > 1 else []
        return list(steps_of(trace, shown, dict.fromkeys(evidence.related_steps, "") | {evidence.step: evidence.quote}))

    # Whoever the report is forwarded to has no use for the sender's folders.
    environment.filters["file_name"] = lambda file: PurePath(file).name
    template = environment.get_template(TEMPLATES[suffix])
    return template.render(
        survey=casebook.survey, sources=casebook.sources, scope=casebook.scope, words=wording, context_of=context_of
    )


def _as_page_text(value: Any) -> Any:
    # A macro's own markup is a subclass of str, and has been through here already.
    return wording.printable(value) if type(value) is str else value


def as_markdown_text(value: Any) -> Any:
    return _MARKDOWN_ACTIVE.sub(r"\\\g<0>", wording.one_line(value)) if isinstance(value, str) else value
