"""Files, folders and values in memory to traces, each record by the reader that recognises it."""

import importlib
import os
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from misstep.core.errors import InputError
from misstep.core.jsontext import storable
from misstep.core.mode import Problem
from misstep.core.trace import Message, Source, Trace, conversation_digest, digest
from misstep.formats.fields import json_type
from misstep.formats.files import READ_ERRORS, STDIN, files_under, open_texts
from misstep.formats.messages import is_message
from misstep.formats.reader import Found, Reader
from misstep.formats.records import Broken, Record, read_records

_One = str | os.PathLike[str] | Trace | Mapping[str, Any] | Sequence[Mapping[str, Any] | Message]
Input = _One | Iterable[_One]
"""A path, a trace, one conversation's messages, or any iterable of these."""

IN_MEMORY = "<memory>"
_WRAPPERS = ("data", "traces", "runs", "results", "conversations", "records", "items", "rows", "samples")
_DEEPEST_NESTING = 200
_LONGEST_PATH_SHOWN = 300

Report = Callable[[Problem], None]


def read_traces(given: Input, report: Report) -> Iterator[Trace]:
    """Every trace in the input, one at a time. What cannot be read is reported and passed over."""
    single = isinstance(given, str | os.PathLike | Trace | Mapping) or not isinstance(given, Iterable)
    items: Iterable[Any] = [given] if single else given  # type: ignore[assignment]
    unnamed, seen = Counter[str](), set[str]()
    in_memory = _FileReading(IN_MEMORY, unnamed, report)
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            yield from _read_path(os.fspath(item), seen, unnamed, report)
        else:
            yield from in_memory.take(_plain_record(item, number))
    yield from in_memory.finish()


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


def _read_path(path: str, seen: set[str], unnamed: Counter[str], report: Report) -> Iterator[Trace]:
    files = files_under(path, lambda error: report(Problem(storable(str(error.filename)), None, _why(error))))
    if not files:
        report(Problem(storable(path), None, "the folder holds no files"))
    for file in files:
        identity = file if file == STDIN else os.path.realpath(file)
        if identity not in seen:
            seen.add(identity)
            yield from _read_file(file, unnamed, report)


def _read_file(path: str, unnamed: Counter[str], report: Report) -> Iterator[Trace]:
    try:
        for name, text in open_texts(path):
            reading = _FileReading(name, unnamed, report)
            try:
                if isinstance(text, InputError):
                    raise text
                for record in read_records(text):
                    yield from reading.take(record)
            except (InputError, *READ_ERRORS) as error:
                reading.warn(None, _why(error))
            yield from reading.finish()
            reading.explain_if_empty()
    except READ_ERRORS as error:
        report(Problem(storable(path[:_LONGEST_PATH_SHOWN]), None, _why(error)))


def _why(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the compressed data is damaged or cut off ({error})"


@cache
def _reader_types() -> list[type[Reader]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    return sorted(Reader.__subclasses__(), key=lambda reader: (-reader.priority, reader.name))


class _FileReading:
    """Hands one file's records to their readers, and gives each trace its source and an id."""

    def __init__(self, name: str, unnamed: Counter[str], report: Report) -> None:
        self._name = name
        self._report = report
        self._readers = [reader(self.warn) for reader in _reader_types()]
        self._traces = self._warnings = 0
        self._unnamed = unnamed
        self._unrecognised: list[Problem] = []
        self._recognised = False

    def warn(self, line: int | None, message: str) -> None:
        self._warnings += 1
        self._report(Problem(self._name, line, message))

    def take(self, record: Record | Broken) -> Iterator[Trace]:
        if isinstance(record, Broken):
            self.warn(record.line, record.reason)
        elif reader := next((reader for reader in self._readers if reader.recognises(record.value)), None):
            self._recognised = True
            try:
                if _nested_too_deeply(record.value):
                    raise InputError(f"nested more than {_DEEPEST_NESTING} levels deep")
                yield from (self._stamped(found, reader) for found in reader.read(record))
            except InputError as error:
                self.warn(record.line, str(error))
        elif inner := _unwrapped(record.value):
            for value in inner:
                yield from self.take(Record(value, record.line, record.array))
        else:
            self._unrecognised.append(Problem(self._name, record.line, _why_unrecognised(record.value)))

    def finish(self) -> Iterator[Trace]:
        for reader in self._readers:
            yield from (self._stamped(found, reader) for found in reader.finish())
        # A file of some other kind gets one message, not one for every line.
        for problem in self._unrecognised if self._recognised else self._unrecognised[:1]:
            self.warn(problem.line, f"{'not a trace' if self._recognised else 'not traces'}: {problem.message}")

    def explain_if_empty(self) -> None:
        if not self._traces and not self._warnings:
            self.warn(None, "it holds no runs")

    def _stamped(self, found: Found, reader: Reader) -> Trace:
        trace = found.trace
        self._traces += 1
        trace.source = trace.source or Source(self._name, self._traces, found.line, reader.name, not trace.id)
        if not trace.id:
            # Its place is which copy it is, not its line. That keeps the id when runs are added or reordered.
            about = (
                trace.task,
                trace.agent,
                trace.model,
                trace.started_at,
                trace.stop_reason,
                trace.error,
                trace.metadata,
            )
            content = digest(conversation_digest(trace.messages), about)
            self._unnamed[content] += 1
            trace.id = digest(content, self._unnamed[content])[:12]
        return trace


def _unwrapped(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), None)
    if not isinstance(value, list) or _nested_too_deeply(value):
        return []
    return [value] if any(map(is_message, value)) else value


def _nested_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST_NESTING):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        if not (level := [child for group in children for child in group if isinstance(child, dict | list)]):
            return False
    return True


def _why_unrecognised(value: Any) -> str:
    if not isinstance(value, dict):
        return f"found {json_type(value)} where an object with a `messages` list belongs"
    keys = ", ".join(key[:30] for key in list(value)[:6]) or "none"
    return f"found an object with no `messages` list (its keys: {keys})"
