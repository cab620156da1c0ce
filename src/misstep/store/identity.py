"""Whether a trace is one that the store already holds."""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from misstep.core.trace import Trace, conversation_digest, digest

Relation = Literal["same", "longer", "shorter"]
# A logger may give every run one id, and comparing each with all the others would take for ever.
_NAMESAKES_COMPARED = 20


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


def content_digest(trace: Trace) -> str:
    """All that a record says, apart from where it was found."""
    return digest(replace(trace, id="", source_id=None, source=None))


def place_of(trace: Trace) -> str | None:
    """A run with no id changes its derived id as it grows, so its place in a file has to identify it."""
    source = trace.source
    if source and source.derived_id and (file := Path(source.file)).is_file():
        return digest(str(file.resolve()).encode(errors="replace"), source.record)
    return None


def find_held(database: sqlite3.Connection, trace: Trace, load: Callable[[int], Trace]) -> tuple[Held, Relation] | None:
    """The stored run that this trace is, extends or is the start of."""
    conversation, steps = conversation_digest(trace.messages), len(trace.messages)
    values = {"id": trace.id, "place": place_of(trace), "conversation": conversation}

    def candidates(*conditions: str) -> Iterator[Held]:
        for condition in conditions:
            query = f"{_SELECT} WHERE {condition} ORDER BY key DESC LIMIT {_NAMESAKES_COMPARED}"
            yield from (
                held for held in map(Held._make, database.execute(query, values).fetchall()) if _could_be(held, trace)
            )

    exact = database.execute(f"{_SELECT} WHERE conversation = :conversation AND source_id = :id ORDER BY key", values)
    if same := next((held for held in map(Held._make, exact.fetchall()) if _could_be(held, trace)), None):
        return same, "same"
    for held in candidates("id = :id", "source_id = :id AND id != :id", "place = :place"):
        if held.conversation == conversation:
            return held, "same"
        if held.steps < steps and conversation_digest(trace.messages[: held.steps]) == held.conversation:
            return held, "longer"
        if held.steps > steps and conversation_digest(load(held.key).messages[:steps]) == conversation:
            return held, "shorter"
    return None


def free_id(database: sqlite3.Connection, trace: Trace) -> str:
    if not database.execute("SELECT 1 FROM traces WHERE id = ?", (trace.id,)).fetchone():
        return trace.id
    suffix = digest(conversation_digest(trace.messages), trace.task, trace.agent, trace.model, trace.started_at)
    return f"{trace.id}~{suffix[:8]}"


def _could_be(held: Held, trace: Trace) -> bool:
    pairs = (
        (held.task, trace.task),
        (held.agent, trace.agent),
        (held.model, trace.model),
        (held.started_at, trace.started_at),
    )
    return all(one is None or other is None or one == other for one, other in pairs)
