"""Text that is safe to show, and counts in words."""

import re
from collections.abc import Iterable
from typing import Any

from misstep.core.masking.gate import mask
from misstep.core.quotes import readable as readable

# Control characters would act on a terminal, and direction marks would reorder what a reader sees.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


_MARKDOWN_ACTIVE = re.compile(r"[\\`*\[\]<>|~&!#$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.|(?<=\w)@")


def as_markdown_text(value: Any) -> Any:
    return _MARKDOWN_ACTIVE.sub(r"\\\g<0>", one_line(value)) if isinstance(value, str) else value


def printable(text: str) -> str:
    """All text for a terminal, a page or a sheet comes through here, so it is masked here too."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), mask(text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(mask(text).split()))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Iterable[str], most: int) -> str:
    """
    >>> first_few("abcde", 2), first_few("ab", 2)
    ('a, b and 3 more', 'a, b')
    """
    listed = list(names)
    return ", ".join(listed[:most]) + f" and {len(listed) - most:,} more" * (len(listed) > most)
