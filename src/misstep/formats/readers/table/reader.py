"""Gather a table's rows into conversations."""

import pickle
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from misstep.core.errors import InputError
from misstep.core.trace import Message, Trace
from misstep.formats import columns
from misstep.formats.cells import read_number, read_verdict
from misstep.formats.fields import as_text, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.chat import read_trace
from misstep.formats.readers.table.rows import Entry, messages_of, read_entry, structure, with_tool_verdicts
from misstep.formats.readers.table.timing import TimeColumn
from misstep.formats.record import Record
from misstep.formats.spool import Spool
from misstep.formats.tables import Row
from misstep.formats.transcripts import role_of

_SPAN_COLUMNS = frozenset(("spanid", "contextspanid", "rootspanid"))
_COPIED = ("task", "agent", "model", "goal", "expected", "stop_reason", "system")
_GRADES = frozenset(("outcome", "failed", "score", "reward"))
_LAYOUTS_REMEMBERED = 256


class TableReader(Reader):
    name = "table"
    priority = -2

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._layout = lru_cache(_LAYOUTS_REMEMBERED)(self._guess_layout)
        self._start_file()
        if context.options.columns:
            self.recognises = self._recognises_with_columns  # type: ignore[method-assign]

    def _start_file(self) -> None:
        self._groups = Spool()
        self._latest_id = ""
        self._undated: list[Entry] = []
        self._times = TimeColumn()
        self._refusal: InputError | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        if isinstance(value, Row):
            return not _is_span(value.columns)
        return isinstance(value, dict) and isinstance(value.get(_speaker_key(tuple(value))), str)

    def _recognises_with_columns(self, value: Any) -> bool:
        """Any JSON object is a row if it has the keys that were named for what is said."""
        given = self.context.options.columns
        named = {columns.plain(given[field]) for field in given.keys() & {"role", "messages", "input"}}
        keys = set(map(columns.plain, section(value)))
        is_graded = "messages" in keys and any(columns.plain(given[field]) in keys for field in given.keys() & _GRADES)
        has_them = is_graded or (bool(named) and named <= keys)
        return has_them or TableReader.recognises(value)

    def _guess_layout(self, names: tuple[str, ...], is_header: bool) -> dict[str, str]:
        given = self.context.options.columns
        if self.context.options.outcomes:
            # These may describe the table of outcomes instead.
            absent = {f for f in ("id", "outcome", "failed") if f in given and not columns.match(names, {f: ""}, given)}
            given = {field: name for field, name in given.items() if field not in absent}
        # A JSON object may leave out a key that the next one has.
        columns.check_given(names, {f: name for f, name in given.items() if is_header or f not in columns.FIELDS})
        return columns.guess_layout(names, given)

    def read(self, record: Record) -> Iterator[Found]:
        row = record.value
        try:
            layout = self._layout(row.columns, True) if isinstance(row, Row) else self._layout(tuple(row), False)
        except InputError as error:
            # It would be the same for every row, so it is said once.
            self._refusal = self._refusal or error
            return
        entry = read_entry(row, layout, record.line)
        self._times.note(entry)
        id_name = columns.plain(layout.get("id", ""))
        if "role" in layout or ("messages" not in layout and id_name in columns.GROUP_NAMES and "id" in entry.fields):
            # A merged cell is saved in its first row alone.
            self._latest_id = (as_text(entry.fields.get("id")) or self._latest_id).strip()
            self._groups.add(self._latest_id, pickle.dumps(entry))
        else:
            self._undated.append(entry)
            if not self._times.doubt:
                yield from self._release()

    def finish(self) -> Iterator[Found]:
        try:
            yield from self._release()
            groups = self._grouped()
            if len(self._groups) > 1 and all(
                len(rows) == 1 and "role" in rows[0].fields for _, rows in self._grouped()
            ):
                self.warn(None, "no two rows share an id, so they are read as one conversation. See --column id=NAME.")
                groups = iter([("", [entry for _, rows in groups for entry in rows])])
            for trace_id, entries in groups:
                yield from self._conversation(trace_id, with_tool_verdicts(self._times.in_order(entries)))
            if doubt := self._times.doubt:
                advice = "so such dates are kept only as text. Write them as YYYY-MM-DD."
                self.warn(doubt[0], f"{doubt[1]} may be day first or month first, {advice}")
            if self._refusal:
                raise self._refusal
        finally:
            self._groups.close()
            self._start_file()

    def _grouped(self) -> Iterator[tuple[str, list[Entry]]]:
        return ((name, [pickle.loads(row) for row in self._groups.records(name)]) for name in self._groups)

    def _release(self) -> Iterator[Found]:
        entries, self._undated = self._undated, []
        for entry in entries:
            yield from self._conversation(as_text(entry.fields.get("id")) or "", [entry])

    def _conversation(self, trace_id: str, entries: list[Entry]) -> Iterator[Found]:
        messages: list[Message] = []
        for entry in entries:
            try:
                messages += self._timed(messages_of(entry, messages), entry)
            except InputError as error:
                self.warn(entry.line, str(error))
        of_unknown_role = (e for e in entries if "role" in e.fields and not role_of(e.fields["role"]))
        if all(message.role != "user" for message in messages) and (unknown := next(of_unknown_role, None)):
            speaker = str(unknown.fields["role"])[:40]
            self.warn(unknown.line, f"no speaker is the user, so {speaker} is read as an agent. Write user or agent.")
        if messages:
            trace = self._about(entries)
            trace.id = trace_id
            trace.messages = messages if messages[0].role == "system" else trace.messages + messages
            yield Found(trace, min(entry.line for entry in entries))

    def _timed(self, messages: list[Message], entry: Entry) -> list[Message]:
        if "time" in entry.fields and "messages" not in entry.fields:
            cell = entry.fields["time"]
            time = self._times.stamp(cell)
            for message in messages:
                message.time = message.time or time
                message.metadata |= {} if time else {"time": cell}
        return messages

    def _about(self, entries: list[Entry]) -> Trace:
        """What the rows say of the whole run, which may stand on any one of them."""
        fields = {field: cell for entry in entries for field, cell in entry.fields.items()}
        rest = {} if "role" in fields else {name: cell for entry in entries for name, cell in entry.rest.items()}
        envelope = rest | {field: fields[field] for field in _COPIED if field in fields}
        envelope |= {"messages": [], "tools": structure(fields.get("tools"))}
        graded = ((field, e.fields[field]) for e in entries for field in ("outcome", "failed") if field in e.fields)
        verdicts = {read_verdict(cell, inverted=field == "failed") or str(cell) for field, cell in graded}
        envelope["outcome"] = " and ".join(sorted(verdicts))
        for name in fields.keys() & {"score", "reward"}:
            if (number := read_number(fields[name])) is None:
                self.warn(
                    entries[0].line, f"the {name} {str(fields[name])[:40]} is not a plain number, so it is left out"
                )
            envelope["scores"] = section(envelope, "scores") | {name: fields[name] if number is None else number}
            envelope |= {"reward": number} if name == "reward" and number is not None else {}
        if fields.keys().isdisjoint(("role", "tool_name")) and not read_verdict(fields.get("error")):
            envelope["error"] = fields.get("error")
        if "messages" in fields and "time" in fields:
            envelope["started_at"] = self._times.stamp(fields["time"]) or fields["time"]
        return read_trace(envelope, lambda message: self.warn(entries[0].line, message))


@lru_cache(_LAYOUTS_REMEMBERED)
def _is_span(names: tuple[str, ...]) -> bool:
    return not _SPAN_COLUMNS.isdisjoint(map(columns.plain, names))


@lru_cache(_LAYOUTS_REMEMBERED)
def _speaker_key(keys: tuple[str, ...]) -> str | None:
    """Which key names the speaker, if these are the keys of one message that names its conversation."""
    if _is_span(keys) or columns.GROUP_NAMES.isdisjoint(map(columns.plain, keys)) or "messages" in keys:
        return None
    try:
        return columns.guess_layout(keys, {}).get("role")
    except InputError:
        return None
