"""Replace many known values in a text, in a time that does not grow with their number as one pattern's would."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_OPENING = 2


class Bounds(NamedTuple):
    """Look-arounds that must hold where a value starts and where it ends."""

    before: re.Pattern[str]
    after: re.Pattern[str]


def bounds(before: str, after: str) -> Bounds:
    return Bounds(re.compile(before), re.compile(after))


class Substitution:
    def __init__(self, values: Mapping[str, tuple[str, Sequence[Bounds]]]) -> None:
        """For each value of two characters or more, its stand-in and the places where it is replaced."""
        self._values = values
        lengths = defaultdict(set)
        for value in values:
            lengths[value[:_OPENING]].add(len(value))
        self._lengths = {opening: sorted(each, reverse=True) for opening, each in lengths.items()}
        self._initials = re.compile(f"[{re.escape(''.join({value[0] for value in values}))}]") if values else None

    def apply(self, text: str) -> str:
        """From left to right, the longest value first."""
        parts: list[str] = []
        done = 0
        for initial in self._initials.finditer(text) if self._initials else ():
            if (start := initial.start()) >= done and (value := self._value_at(text, start)):
                parts += text[done:start], self._values[value][0]
                done = start + len(value)
        return "".join([*parts, text[done:]])

    def _value_at(self, text: str, start: int) -> str | None:
        for length in self._lengths.get(text[start : start + _OPENING], ()):
            value = text[start : start + length]
            if value in self._values and any(
                before.match(text, start) and after.match(text, start + len(value))
                for before, after in self._values[value][1]
            ):
                return value
        return None
