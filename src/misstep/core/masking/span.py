"""A stretch of text that must be hidden, and what the patterns that find one have in common."""

import re
from typing import NamedTuple

SECRET, CARD, CARD_CODE, ID_NUMBER = "secret", "card", "card code", "id number"

# Where a word starts: also after an escape in JSON or a URL, a terminal's colour code, or a script with no spaces.
START = r"(?:(?<![A-Za-z0-9_\\])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=%[0-9A-Fa-f]{2}))"
COLOUR = r"(?:(?:\x1b|\\{1,4}u001b)\[[\d;]{0,12}m){0,2}"
QUOTE = r"""\\{0,7}["']"""


class Span(NamedTuple):
    start: int
    end: int
    label: str
    cue: int
    """Where the words that give it away start."""


def span_of(match: re.Match[str], label: str) -> Span:
    """Where the pattern has a group named `value`, only that part is hidden."""
    return Span(*match.span("value" if "value" in match.re.groupindex else 0), label, match.start())


def opening(character: str) -> str:
    """The first character of a word. A search skips quickly to a character, but not to a look-behind."""
    return f"{character}(?<={START}.)"
