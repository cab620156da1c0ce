"""What a file is cut into before any format is known."""

from typing import Any, NamedTuple


class Record(NamedTuple):
    value: Any
    line: int
    array: int = 0
    """Items of one top-level array share a number, since together they may be one conversation."""


class Broken(NamedTuple):
    line: int
    reason: str
