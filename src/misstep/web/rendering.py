"""Templates to HTML. Every plain string is masked and escaped on its way out."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup, escape

from misstep.report import template_environment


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
    environment = template_environment(__package__)
    environment.globals |= {"url": _url}
    # An id in a link or a form has to come back as it is, so it is escaped and not masked.
    environment.filters |= {"verbatim": escape, "number": "{:,}".format}
    return environment


def _url(path: str, base: Mapping[str, object] | None = None, **fields: object) -> Markup:
    return escape(address(path, base, **fields))
