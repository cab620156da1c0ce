"""Spans as they arrive, and what is announced about live runs."""

from typing import Literal, NamedTuple

from msgspec import Struct

from misstep.modes import Heading, Mode

Event = Literal["new_mode", "mode_returned", "catastrophic"]

QUIET_SECONDS = 2.0


class LiveOptions(Struct, frozen=True, kw_only=True):
    quiet: float = QUIET_SECONDS
    webhook: str | None = None
    tag: str | None = None


class News(NamedTuple):
    """Of runs that have just been added, or have grown."""

    runs: int
    gained: dict[str, int]
    """How many of them have each cause."""
    modes: list[Mode]


class Alert(Struct, kw_only=True):
    id: str
    """The same if it has to be sent again."""
    event: Event
    text: str
    mode: Heading
    traces: list[str]
    """The first few of the runs that raised it."""
    runs: int
    time: str
    url: str | None = None
