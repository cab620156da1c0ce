"""Templates to HTML. Every plain string is masked and escaped on its way out."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup, escape

from misstep.core.masking.gate import mask
from misstep.core.text import printable
from misstep.report import words


def address(path: str, base: Mapping[str, object] | None = None, **fields: object) -> str:
    """
    >>> address("/trace", {"id": "a/b c", "step": 3}, step=None)
    '/trace?id=a%2Fb+c'
    """
    given = {name: value for name, value in {**(base or {}), **fields}.items() if value not in (None, "")}
    return quote(path) + (f"?{urlencode(given)}" if given else "")


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader("misstep.web"), jinja2.PackageLoader("misstep.report")]),
        autoescape=True,
        finalize=_as_page_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"words": words, "url": _url}
    # An id in a link or a form has to come back as it is, so it is escaped and not masked.
    environment.filters |= {"verbatim": escape, "number": "{:,}".format}
    return environment


def _url(path: str, base: Mapping[str, object] | None = None, **fields: object) -> Markup:
    return escape(address(path, base, **fields))


def _as_page_text(value: Any) -> Any:
    return printable(mask(value)) if type(value) is str else "" if value is None else value
