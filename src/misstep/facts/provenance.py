"""Where each identifier and amount first appeared, other than in the agent's own words."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from misstep.facts.values import numbers

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SPELLED = dict(
    zip(
        (
            "zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred "
            "thousand"
        ).split(),
        (*range(13), 20, 30, 40, 50, 100, 1000),
        strict=True,
    )
)
_SPELLED_NUMBER = re.compile(rf"\b(?:{'|'.join(_SPELLED)})\b")
_SPELLED_DIGIT = re.compile(rf"\b(?:{'|'.join(list(_SPELLED)[:10])})\b")


def squeeze(text: str) -> str:
    """Only the letters and digits, so that `a-1001`, `A 1001` and `#A1001` are one value."""
    if "\\u" in text:
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return _NOT_ALPHANUMERIC.sub("", text.lower())


class Provenance:
    def __init__(self, sources: Iterable[tuple[int, str]], spoken_steps: Iterable[int]) -> None:
        """`sources` are the texts that the agent was given, with their steps, in order."""
        self._sources = list(sources)
        self._spoken = set(spoken_steps)
        self._first_seen: dict[str, int | None] = {}

    @cached_property
    def _haystack(self) -> tuple[str, list[int]]:
        texts = [self._searchable(step, text) for step, text in self._sources]
        return "\n".join(texts), list(accumulate(len(text) + 1 for text in texts))

    def _searchable(self, step: int, text: str) -> str:
        if step not in self._spoken:
            return squeeze(text)
        # A caller spells things out: "A one zero zero one", "ana at example dot com".
        heard = _SPELLED_DIGIT.sub(lambda word: str(_SPELLED[word[0]]), text.lower())
        heard = re.sub(r"\b(?:at|dot|dash|underscore)\b", "", heard)
        return f"{squeeze(text)} {squeeze(heard)}"

    def first_seen(self, value: str) -> int | None:
        """The first step that gave the agent this value."""
        if value not in self._first_seen:
            text, ends = self._haystack
            position = text.find(squeeze(value))
            found = position >= 0 and bool(self._sources)
            self._first_seen[value] = self._sources[bisect_right(ends, position)][0] if found else None
        return self._first_seen[value]

    def supports(self, value: str, step: int) -> bool:
        seen = self.first_seen(value)
        return seen is not None and seen < step

    @cached_property
    def _numbers(self) -> dict[float, int]:
        first: dict[float, int] = {}
        for step, text in self._sources:
            spelled = _SPELLED_NUMBER.findall(text.lower()) if step in self._spoken else ()
            for number in (*numbers(text), *(float(_SPELLED[word]) for word in spelled)):
                first.setdefault(number, step)
        return first

    def has_number(self, number: float, step: int) -> bool:
        return self._numbers.get(number, step) < step

    def numbers_before(self, step: int) -> list[float]:
        return [number for number, seen in self._numbers.items() if seen < step]
