"""Files, folders and values in memory to traces, each with its source and an id."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import msgspec

from misstep.core.errors import InputError
from misstep.core.jsontext import storable
from misstep.core.problem import Problem
from misstep.core.trace import Message, Source, Trace, conversation_digest, digest
from misstep.formats.dispatch import Dispatcher, Read
from misstep.formats.files import Remote
from misstep.formats.options import ReadOptions
from misstep.formats.reader import Context, Found
from misstep.formats.record import Broken, Record
from misstep.formats.ties import NotedFiles, TieNotes
from misstep.formats.unpacking import READ_ERRORS, why_unreadable
from misstep.formats.usage import total_usage

_One = str | os.PathLike[str] | Trace | Mapping[str, Any] | Sequence[Mapping[str, Any] | Message]
Input = _One | Iterable[_One]
"""A path, a trace, one conversation's messages, or any iterable of these."""

IN_MEMORY = "<memory>"

Report = Callable[[Problem], None]


def read_traces(
    given: Input | Iterable[Remote],
    report: Report,
    options: ReadOptions | None = None,
    *,
    names_them: bool = True,
    on_look_beside: Callable[[str], None] = lambda _: None,
    ties: TieNotes | None = None,
) -> Iterator[Trace]:
    """Every trace in the input, one at a time. What cannot be read is reported and passed over.

    Unless it `names_them`, a run with no id is left without one. `on_look_beside` is told of each file outside
    the input that a reader looks for, and `ties` of what links the files.
    """
    records: Counter[str] = Counter()
    copies: Counter[str] = Counter()
    ties = ties or TieNotes()
    with closing(NotedFiles(report, on_look_beside, ties)) as files:
        context = Context(files, options or ReadOptions(), report, ties=ties)
        for found, format_name in _read_input(given, context):
            file = ties.latest = found.file or context.file
            if trace := finished(found, file, report):
                records[file] += 1
                trace.source = trace.source or Source(file, records[file], found.line, format_name, not trace.id)
                if names_them and not trace.id:
                    copies[alike := likeness(trace)] += 1
                    trace.id = derived_id(alike, copies[alike])
                yield trace


def _read_input(given: Input | Iterable[Remote], context: Context) -> Iterator[Read]:
    dispatcher = Dispatcher(context)
    single = isinstance(given, str | os.PathLike | Trace | Mapping) or not isinstance(given, Iterable)
    items: Iterable[Any] = [given] if single else given  # type: ignore[assignment]
    paths: list[str | Remote] = []

    def in_memory() -> Iterator[Record | Broken]:
        for number, item in enumerate(items, 1):
            if isinstance(item, str | os.PathLike):
                paths.append(os.fspath(item))
            elif isinstance(item, Remote):
                paths.append(item)
            else:
                yield _plain_record(item, number)

    unread: dict[str, str | None] = {}
    unread[IN_MEMORY] = yield from _read_file(IN_MEMORY, in_memory(), dispatcher, context)
    context.files.add(paths)
    # A trial's trajectory claims the raw logs around it, which would otherwise be read as a second run.
    for name in sorted(context.files, key=lambda name: not name.endswith("agent/trajectory.json")):
        if name not in context.files.used:
            unread[name] = yield from _read_file(name, context.files.records(name), dispatcher, context)
            context.ties.settle(name)
    for found, format_name in dispatcher.close():
        context.ties.settle(found.file or context.file)
        yield found, format_name
    context.ties.settle(context.file)
    # A file that is no trace by itself may have turned out to be part of another's, such as its score.
    for name, why in unread.items():
        if why and name not in context.files.used:
            context.report(Problem(name, None, why))


def _read_file(
    name: str, records: Iterable[Record | Broken], dispatcher: Dispatcher, context: Context
) -> Generator[Read, None, str | None]:
    """Returns why the file, or the rest of it, could not be read."""
    context.file, why, is_empty, is_broken = name, None, True, False
    try:
        for record in records:
            is_empty, is_broken = False, is_broken or isinstance(record, Broken)
            yield from dispatcher.take(record)
    except READ_ERRORS as error:
        if name == IN_MEMORY:
            raise
        why = why_unreadable(error)
    try:
        yield from dispatcher.finish()
    except InputError as error:
        already_said = why or (is_broken and "no runs" in str(error)) or (is_empty and name == IN_MEMORY)
        return why if already_said else str(error)
    return why


def _plain_record(item: Any, number: int) -> Record | Broken:
    def dump_model(value: Any) -> Any:
        # The providers' SDKs return pydantic models, which people append to their message lists as they are.
        if hasattr(value, "model_dump"):
            return value.model_dump()
        return dict(value) if isinstance(value, Mapping) else str(value)

    try:
        return Record(storable(msgspec.to_builtins(item, enc_hook=dump_model)), number)
    except (TypeError, ValueError, RecursionError) as error:
        return Broken(number, f"cannot be written as JSON: {error}")


def finished(found: Found, file: str, report: Report) -> Trace | None:
    """A number where a name belongs must stop here, or the store would hold what it cannot read back."""
    try:
        trace = msgspec.json.decode(msgspec.json.encode(found.trace), type=Trace)
    except (msgspec.MsgspecError, TypeError, UnicodeError, RecursionError) as error:
        report(Problem(file, found.line, f"the run has a field of the wrong type: {error}"))
        return None
    trace.started_at = trace.started_at or next((m.time for m in trace.messages if m.time), None)
    trace.usage = trace.usage or total_usage(message.usage for message in trace.messages)
    return trace


def likeness(trace: Trace) -> str:
    about = (trace.task, trace.agent, trace.model, trace.started_at, trace.stop_reason, trace.error, trace.metadata)
    return digest(conversation_digest(trace.messages), about)


def derived_id(alike: str, copy: int) -> str:
    """Its place is which copy it is, not its line. That keeps the id when runs are added or reordered."""
    return digest(alike, copy)[:12]
