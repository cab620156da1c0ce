"""One span, whichever platform recorded it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

SpanKind = Literal["llm", "tool", "retriever", "agent", "scorer", "other"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Span(Struct, eq=False, omit_defaults=True, kw_only=True):
    trace: str
    id: str = ""
    """Empty for what a platform says of the trace as a whole."""
    parent: str | None = None
    name: str | None = None
    kind: SpanKind | None = None
    start: int | None = None
    end: int | None = None
    order: str = ""
    """Breaks ties between spans that start together."""
    version: str = ""
    """Of several records of one span, that with the highest has the last word."""
    input: Any = None
    output: Any = None
    system: Any = None
    tools: Any = None
    events: list[tuple[int, bool, Any]] = []
    """Messages that were logged one by one: the time, whether it is the reply, and the message."""
    call_id: str | None = None
    response_id: str | None = None
    follows: str | None = None
    """The response that it continues, where the provider keeps the history."""
    error: str | None = None
    status: str | None = None
    """What it ended with, where that is not marked as an error."""
    is_paused: bool = False
    model: str | None = None
    agent: str | None = None
    service: str | None = None
    release: str | None = None
    """The version of the service."""
    session: str | None = None
    sampler: dict[str, Any] = {}
    usage: dict[str, int] = {}
    finish_reason: str | None = None
    scores: dict[str, float] = {}
    expected: Any = None
    metadata: dict[str, Any] = {}
    is_cut: bool = False
    """The emitter dropped some of its attributes."""


def merged(records: Sequence[Span]) -> Span:
    """One span from all its records: duplicates, or a start and its later updates, in any order."""
    if len(records) == 1:
        return records[0]
    encoded = {msgspec.json.encode(record): record for record in records}
    fields: dict[str, Any] = {}
    for _, record in sorted(encoded.items(), key=lambda item: (item[1].version, item[1].end is not None, item[0])):
        for name, value in msgspec.structs.asdict(record).items():
            if name == "events":
                fields[name] = [*fields.get(name, ()), *value]
            elif name in ("scores", "metadata"):
                fields[name] = fields.get(name, {}) | value
            elif value not in (None, "", {}, False) or name not in fields:
                fields[name] = value
    return Span(**fields)


def nanoseconds(value: Any) -> int | None:
    """Since the epoch, from ISO 8601 or a number in any unit. Milliseconds are too coarse to order spans by."""
    try:
        if isinstance(value, list) and len(value) == 2:
            return int(value[0]) * 10**9 + int(value[1])
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(value.strip())
            elapsed = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH
            return (elapsed.days * 86400 + elapsed.seconds) * 10**9 + elapsed.microseconds * 1000
        number = int(value) if isinstance(value, int) or str(value).isdigit() else float(value)
        scale = next(10**power for power in (0, 3, 6, 9) if number * 10**power >= 10**17 or power == 9)
        return round(number * scale) if 0 < number < 10**19 else None
    except (TypeError, ValueError, OverflowError):
        return None
