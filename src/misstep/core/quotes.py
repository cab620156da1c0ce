"""Cut verbatim quotes out of a step's text."""

import json
import re
from collections.abc import Iterable
from typing import Protocol

from misstep.core import jsontext
from misstep.core.masking.finding import sensitive_spans

LONGEST = 240
_SURROUNDINGS = 600
_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+')
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")


def excerpt(text: str, start: int = 0, end: int | None = None, *, limit: int = LONGEST) -> str:
    """About `limit` characters of `text[start:end]`, ending on a word.

    A secret is taken whole or not at all, since masking would not recognise a piece of one.
    """
    end = len(text) if end is None else min(end, len(text))
    while start < end and text[start].isspace():
        start += 1
    if end - start > limit:
        space = text.rfind(" ", start + limit // 2, start + limit)
        end = space if space > 0 else start + limit
    if end - start < len(text):
        offset = max(0, start - _SURROUNDINGS)
        for first, last in sensitive_spans(text[offset : end + _SURROUNDINGS]):
            if offset + first < end and offset + last > start:
                start, end = min(start, offset + first), max(end, offset + last)
    return text[start:end].strip()


def around(text: str, start: int, end: int) -> str:
    """The sentence or line that holds `text[start:end]`."""
    floor = max(0, start - LONGEST // 2)
    breaks = [match.end() for match in _SENTENCE_END.finditer(text, floor, start + 1) if match.end() <= start]
    first = breaks[-1] if breaks else (text.find(" ", floor, start) + 1 or floor) if floor else 0
    closing = _SENTENCE_END.search(text, end, end + LONGEST)
    return excerpt(text, first, closing.end() if closing else None)


def locate(text: str, part: str) -> str:
    """The sentence of `text` that holds `part`, else its opening."""
    start = text.find(part)
    return around(text, start, start + len(part)) if start >= 0 else excerpt(text)


def tail(text: str) -> str:
    """The closing words of a text."""
    end = len(text.rstrip())
    start = max(0, end - LONGEST // 2)
    return excerpt(text, (text.find(" ", start, end) + 1 or start) if start else 0, end)


class _Quoting(Protocol):
    quote: str
    escaped: bool


def is_escaped(quote: str, texts: Iterable[str]) -> bool:
    """Whether its backslashes are JSON's, and so no part of what was said."""
    return "\\" in quote and any(quote in text and has_escapes(text) for text in texts)


def has_escapes(text: str) -> bool:
    return "\\" in text and (jsontext.loads_or_none(text) or jsontext.loads_quoted(text)) is not None


def unescaped(part: str) -> str:
    r"""Any part of a JSON text, with its strings as they read.

    >>> print(unescaped(r'"note": "caf\u00e9 \"Luna\", C:\\new'))
    "note": "café "Luna", C:\new
    """
    return _ESCAPES.sub(lambda run: jsontext.storable(json.loads(f'"{run[0]}"')), part)


def readable(of: _Quoting) -> str:
    """A quote for people. The stored one is verbatim."""
    return unescaped(of.quote) if of.escaped else of.quote
