"""Set text from a trace apart from misstep's own words.

Every line of it starts with a bar. A closing tag could be forged by the text inside, and a missing bar cannot.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from misstep.core.masking.gate import masked
from misstep.core.trace import digest

BAR = "| "
LONGEST_LINE = 2000

_HIDDEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
# A local server would take these for the real ends of turns.
_TURN_MARK = re.compile(r"<(?=[|｜]|/?s>|[be]os>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\]|TOOL_CALLS\])")


class Passage(Struct, frozen=True):
    text: str
    is_data: bool = False
    recurring: str | None = None
    """A digest, for a text that several pieces of work may hold, as they do a system prompt."""


class Line(NamedTuple):
    text: str
    recurring: str | None = None


def words(text: str) -> Passage:
    return Passage(text)


def data(text: str, *, recurs: bool = False) -> Passage:
    return Passage(text, is_data=True, recurring=digest(text.strip()) if recurs else None)


def lines_of(passages: Sequence[Passage], *, redact: bool = False) -> list[Line]:
    """Masking comes first, since a secret may span lines."""
    lines: list[Line] = []
    for passage in masked(list(passages), personal=redact):
        texts = _fenced(passage.text) if passage.is_data else passage.text.split("\n")
        lines += (Line(text, passage.recurring) for text in texts)
    return lines


def _fenced(text: str) -> Iterator[str]:
    for line in text.splitlines() or [""]:
        safe, start = _TURN_MARK.sub(r"\g<0> ", _HIDDEN.sub("\ufffd", line)), 0
        while len(safe) - start > LONGEST_LINE:
            end = safe.rfind(" ", start + LONGEST_LINE // 2, start + LONGEST_LINE) + 1 or start + LONGEST_LINE
            yield BAR + safe[start:end]
            start = end
        yield BAR + safe[start:]
