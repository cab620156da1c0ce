"""Calls, replies or requests in the order of their steps, so that a question about a stretch needs no walk along it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from typing import Any, Generic, Protocol, TypeVar

from misstep.facts.text.substrings import Haystack


class _AtAStep(Protocol):
    @property
    def step(self) -> int: ...


T = TypeVar("T", bound=_AtAStep)


class Timeline(Generic[T]):
    """A stretch runs from step `start` up to, but not at, `end`.

    What `where`, `having` and `first_with` work out is kept under the function that they were given, which must
    therefore be defined once, and not be a lambda or a closure.
    """

    def __init__(self, items: Iterable[T]) -> None:
        self.items = list(items)
        self._steps = [item.step for item in self.items]
        self._selections: dict[Hashable, Timeline[T]] = {}
        self._indexes: dict[Hashable, dict[Hashable, Timeline[T]]] = {}
        self._texts: dict[Hashable, tuple[Haystack, list[int]]] = {}

    def where(self, test: Callable[..., object], *given: Hashable) -> "Timeline[T]":
        """The items of which `test(item, *given)` holds. Each new `given` costs a pass over them all."""
        if (test, given) not in self._selections:
            self._selections[test, given] = Timeline(item for item in self.items if test(item, *given))
        return self._selections[test, given]

    def having(self, keys_of: Callable[[T], Iterable[Hashable]], key: Hashable) -> "Timeline[T]":
        """The items that have this among their keys. One pass serves every key."""
        if keys_of not in self._indexes:
            groups = defaultdict(list)
            for item in self.items:
                for each in set(keys_of(item)):
                    groups[each].append(item)
            self._indexes[keys_of] = {each: Timeline(items) for each, items in groups.items()}
        return self._indexes[keys_of].get(key, _EMPTY)

    def first_with(self, text_of: Callable[[T], str], part: str) -> T | None:
        """The first item whose text holds `part`."""
        if text_of not in self._texts:
            texts = [_encoded(text_of(item)) for item in self.items]
            # No encoded text has this byte, so nothing is found across two of them.
            self._texts[text_of] = Haystack(b"\xff".join(texts)), list(accumulate(len(text) + 1 for text in texts))
        haystack, ends = self._texts[text_of]
        position = haystack.find(_encoded(part))
        return self.items[bisect_right(ends, position)] if position >= 0 and self.items else None

    def between(self, start: int = 0, end: int | None = None) -> Iterator[T]:
        return map(self.items.__getitem__, self._places(start, end))

    def count(self, start: int = 0, end: int | None = None) -> int:
        return len(self._places(start, end))

    def first(self, start: int = 0, end: int | None = None) -> T | None:
        places = self._places(start, end)
        return self.items[places[0]] if places else None

    def last(self, start: int = 0, end: int | None = None) -> T | None:
        places = self._places(start, end)
        return self.items[places[-1]] if places else None

    def earliest(self, most: int, start: int = 0, end: int | None = None) -> list[T]:
        places = self._places(start, end)[:most]
        return self.items[places.start : places.stop]

    def latest(self, most: int, start: int = 0, end: int | None = None) -> list[T]:
        places = self._places(start, end)[-most:]
        return self.items[places.start : places.stop]

    def _places(self, start: int, end: int | None) -> range:
        steps = self._steps
        return range(bisect_left(steps, start), len(steps) if end is None else bisect_left(steps, end))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


_EMPTY: Timeline[Any] = Timeline(())
