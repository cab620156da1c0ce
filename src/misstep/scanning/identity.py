"""Whether a trace is one that the store already holds."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from misstep.core.trace import Trace, conversation_digest, digest
from misstep.scanning.packed import PackedRun

Relation = Literal["same", "longer", "shorter"]
# A logger may give every run one id, and comparing each with all the others would take for ever.
_NAMESAKES_COMPARED = 20
# The very same record in its place, under another derived id, is one more copy of it.
_NAMESAKES = ("id = :id", "source_id = :id AND source_id != id", "place = :place AND content != :content")
_ANY_NAMESAKE = " UNION ALL ".join(f"SELECT 1 FROM traces WHERE {each}" for each in _NAMESAKES) + " LIMIT 1"


class Held(NamedTuple):
    key: int
    id: str
    conversation: str
    content: str
    steps: int
    task: str | None
    agent: str | None
    model: str | None
    started_at: str | None


_SELECT = f"SELECT {', '.join(Held._fields)} FROM traces"


def place_of(trace: Trace) -> str | None:
    """A run with no id changes its derived id as it grows, so its place in a file has to identify it."""
    source = trace.source
    # Path.is_file would raise for a converted run whose file is in a folder that this user may not enter.
    if source and source.derived_id and os.path.isfile(source.file):  # noqa: PTH113
        return digest(os.path.realpath(source.file).encode(errors="replace"), source.record)
    return None


def find_held(
    database: sqlite3.Connection,
    packed: PackedRun,
    place: str | None,
    own: Callable[[], Trace],
    load: Callable[[int], Trace],
) -> tuple[Held, Relation] | None:
    """The stored run that this trace is, extends or is the start of."""
    conversation, steps = packed.conversation, packed.steps
    values = {"id": packed.head.id, "place": place, "conversation": conversation, "content": packed.content}
    if not database.execute(_ANY_NAMESAKE, values).fetchall():
        return None

    values["renamed"] = _renamed(packed)

    def candidates(*conditions: str) -> Iterator[Held]:
        for condition in conditions:
            rows = database.execute(
                f"{_SELECT} WHERE {condition} ORDER BY key DESC LIMIT {_NAMESAKES_COMPARED}", values
            )
            yield from (held for held in map(Held._make, rows.fetchall()) if _could_be(held, packed.head))

    alike = "conversation = :conversation AND source_id = :id AND source_id != id"
    for held in candidates("id = :id AND +conversation = :conversation", "id = :renamed", alike, *_NAMESAKES):
        if held.conversation == conversation:
            return held, "same"
        if held.steps < steps and conversation_digest(own().messages[: held.steps]) == held.conversation:
            return held, "longer"
        if held.steps > steps and conversation_digest(load(held.key).messages[:steps]) == conversation:
            return held, "shorter"
    return None


def free_id(database: sqlite3.Connection, packed: PackedRun) -> str:
    is_taken = database.execute("SELECT 1 FROM traces WHERE id = ?", (packed.head.id,)).fetchone()
    return _renamed(packed) if is_taken else packed.head.id


def _renamed(packed: PackedRun) -> str:
    head = packed.head
    # Long enough that a million runs under one id do not meet.
    return f"{head.id}~{digest(packed.conversation, head.task, head.agent, head.model, head.started_at)[:14]}"


def _could_be(held: Held, trace: Trace) -> bool:
    pairs = (
        (held.task, trace.task),
        (held.agent, trace.agent),
        (held.model, trace.model),
        (held.started_at, trace.started_at),
    )
    return all(one is None or other is None or one == other for one, other in pairs)
