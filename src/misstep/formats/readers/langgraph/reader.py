"""Gather chunks into runs: a file of them, a list, or a list beside the graph's input."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from misstep.core.errors import InputError
from misstep.core.trace import Trace
from misstep.formats.dialects.envelopes import langchain_id
from misstep.formats.fields import as_text, first, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.chat import read_trace
from misstep.formats.readers.langgraph.chunks import Chunk, is_update, labelled, opens_a_tuple, written_by
from misstep.formats.readers.langgraph.state import State, read_entries
from misstep.formats.record import Record

_LISTS = ("updates", "chunks", "events", "stream")
_INPUTS = ("input", "inputs")


class LangGraphReader(Reader):
    name = "langgraph"
    priority = -1
    takes_whole_file = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._records: list[Record] = []

    @staticmethod
    def recognises(value: Any) -> bool:
        if isinstance(value, dict) and "messages" in value:
            return bool(_chunks_in(value))
        return opens_a_tuple(value) or _is_chunk(value) or bool(_chunks_in(value))

    def read(self, record: Record) -> tuple[()]:
        self._records.append(record)
        return ()

    def finish(self) -> Iterator[Found]:
        records, self._records = self._records, []
        groups: list[tuple[Record, list[Record]]] = []
        takes_more = False
        for record in _rejoined(records):
            chunks = [Record(chunk, record.line) for chunk in _chunks_in(record.value)]
            if chunks or _is_an_input(record.value):
                groups.append((record, chunks))
            elif takes_more:
                groups[-1][1].append(record)
            else:
                groups.append((Record({}, record.line), [record]))
            takes_more = not chunks
        for envelope, chunks in groups:
            yield from self._runs(section(envelope.value), chunks, envelope.line)

    def _runs(self, envelope: dict[str, Any], records: list[Record], first_line: int) -> Iterator[Found]:
        given = first(envelope, *_INPUTS) or envelope.get("messages")
        opening = {"__start__": given if isinstance(given, dict) else {"messages": given}}
        states = [(State(), first_line)]
        for record in (Record(opening, first_line), *records):
            try:
                _add(labelled(record.value) or _unlabelled(record.value), states, record.line)
            except InputError as error:
                self.warn(record.line, f"an update was passed over: {error}")
        for state, line in states:
            if (trace := state.trace()).messages:
                yield Found(self._with_envelope(trace, envelope, line), line)

    def _with_envelope(self, trace: Trace, envelope: dict[str, Any], line: int) -> Trace:
        beside = {key: value for key, value in envelope.items() if key not in (*_LISTS, *_INPUTS)}
        about = read_trace(beside | {"messages": []}, lambda message: self.warn(line, message))
        about.messages, about.gaps = about.messages + trace.messages, about.gaps + trace.gaps
        about.model, about.stop_reason = about.model or trace.model, about.stop_reason or trace.stop_reason
        about.session = about.session or as_text(section(envelope, "config", "configurable").get("thread_id"))
        about.open |= trace.open and not (about.error or about.outcome)
        return about


def _is_chunk(value: Any) -> bool:
    chunk = labelled(value)
    return is_update(value) if chunk is None else is_update(chunk.data) or bool(written_by(chunk.data))


def _is_an_input(value: Any) -> bool:
    """Messages that no graph has given ids yet."""
    messages = section(value).get("messages")
    return isinstance(messages, list) and not any(map(langchain_id, messages))


def _chunks_in(value: Any) -> list[Any]:
    listed = first(value, *_LISTS) if isinstance(value, dict) else value
    return listed if isinstance(listed, list) and not labelled(listed) and any(map(_is_chunk, listed)) else []


def _rejoined(records: list[Record]) -> Iterator[Record]:
    """The items of an array are one tuple or the chunks of one run, unless each is a run itself."""
    for array, group in groupby(records, key=lambda record: record.array):
        items = list(group)
        if array and not any(_chunks_in(item.value) for item in items):
            yield Record([item.value for item in items], items[0].line)
        else:
            yield from items


def _unlabelled(value: Any) -> Chunk:
    if not isinstance(value, dict):
        raise InputError("it is not an object with a node's name")
    return Chunk("values" if isinstance(value.get("messages"), list) else "updates", value)


def _add(chunk: Chunk, states: list[tuple[State, int]], line: int) -> None:
    """The other modes repeat what these two say, a token or a task at a time."""
    data = section(chunk.data)
    updates = {"updates": list(data.values()), "values": [data]}.get(chunk.mode, [])
    # A graph that a tool runs is a sub-agent. Any other subgraph writes to the same conversation.
    subagent = "sub-agent" if any(name.startswith("tools:") for name in chunk.namespace) else None
    for entries in filter(None, (read_entries(written_by(update)) for update in updates)):
        roles = [messages[0].role for _, messages in entries]
        is_whole = chunk.mode == "values" or (roles[0] in ("system", "user") and "assistant" in roles)
        if is_whole and not chunk.namespace and states[-1][0].is_left_by(entries):
            states.append((State(), line))
        states[-1][0].merge(entries, subagent)
    if updates and data.get("__interrupt__") is not None:
        states[-1][0].pause()
