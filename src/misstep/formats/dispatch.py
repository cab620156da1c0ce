"""Hand each record to the reader that recognises it."""

import importlib
import itertools
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

from misstep.core.errors import InputError, suggestion
from misstep.core.problem import Problem
from misstep.formats import limits, readers
from misstep.formats.fields import json_type
from misstep.formats.frames import is_numbered
from misstep.formats.reader import MISSHAPEN, Context, Found, Reader
from misstep.formats.record import Broken, Record
from misstep.formats.spans.pool import SpanReader

_WRAPPERS = "data traces runs results conversations sessions records items rows samples events spans calls".split()
_MOST_HELD_BACK = 1000

Read = tuple[Found, str]
"""A trace and the name of its format."""


@cache
def reader_types() -> list[type[Reader]]:
    found: list[type[Reader]] = []
    for module in pkgutil.walk_packages(readers.__path__, f"{readers.__name__}."):
        members = vars(importlib.import_module(module.name)).values()
        own = (item for item in members if isinstance(item, type) and item.__module__ == module.name)
        found += (item for item in own if issubclass(item, Reader) and "name" in vars(item))
    return sorted(found, key=lambda reader: (-reader.priority, reader.name))


def format_names() -> list[str]:
    return sorted({reader.name for reader in reader_types()})


def require_format(name: str | None) -> None:
    if name is not None and name not in format_names():
        hint = suggestion(name, format_names(), f"The formats are {', '.join(format_names())}.")
        raise InputError(f"{name} is not a format. {hint}")


@cache
def span_formats() -> set[str]:
    """Those in which a run is put together from parts, so that a late part may change it anywhere."""
    return {reader.name for reader in reader_types() if issubclass(reader, SpanReader)}


class NotAloneError(Exception):
    """A record can be understood only with the rest of the input."""


class Dispatcher:
    def __init__(self, context: Context, *, is_alone: bool = False) -> None:
        """With `is_alone`, a record that does not stand alone raises NotAloneError."""
        self._context, self._is_alone = context, is_alone
        forced = context.options.format
        self._readers = [reader(context) for reader in reader_types() if forced in (None, reader.name)]
        require_format(forced)
        self._used: dict[Reader, None] = {}
        self._owner: Reader | None = None
        self._unrecognised: list[Record] = []
        self._unrecognised_count = 0
        # Negative, so that none is taken for one of the file's own arrays.
        self._inner_arrays = itertools.count(-1, -1)

    def take(self, record: Record | Broken) -> Iterator[Read]:
        if isinstance(record, Broken):
            self._warn(record.line, record.reason)
        elif limits.nested_too_deeply(record.value):
            self._warn(record.line, f"nested more than {limits.DEEPEST_NESTING} levels deep")
        elif reader := self._owner or self._reader_for(record):
            if self._is_alone and not reader.stands_alone(record.value):
                raise NotAloneError
            self._used[reader] = None
            earlier: list[Record] = []
            if reader.takes_whole_file and not self._owner:
                self._owner, earlier, self._unrecognised, self._unrecognised_count = reader, self._unrecognised, [], 0
            for each in (*earlier, record):
                yield from self._guarded(reader, partial(reader.read, each), each.line)
        elif inner := _unwrapped(record.value):
            array = next(self._inner_arrays)
            for value in inner:
                yield from self.take(Record(value, record.line, array))
        else:
            self._unrecognised_count += 1
            self._unrecognised += [record] * (len(self._unrecognised) < _MOST_HELD_BACK)

    def finish(self) -> Iterator[Read]:
        """End the file. What nothing recognised is reported, or for a file of another kind raised as one error."""
        used, unrecognised, count = list(self._used), self._unrecognised, self._unrecognised_count
        self._used, self._owner, self._unrecognised, self._unrecognised_count = {}, None, [], 0
        for reader in used:
            yield from self._guarded(reader, reader.finish, None)
            if type(reader).close is not Reader.close and not reader.tells_ties:
                self._context.ties.whole(self._context.file, f"format {reader.name}")
        if unknown := self._context.unknown_types.pop(self._context.file, None):
            kinds = ", ".join(f"{kind} ({number})" for kind, number in unknown.most_common(5))
            self._warn(None, f"records of unknown types were passed over, {unknown.total()} in all: {kinds}")
        if not used:
            raise InputError(
                f"not traces: {_why_unrecognised(unrecognised[0].value)}" if unrecognised else "it holds no runs"
            )
        for record in unrecognised:
            self._warn(record.line, f"not a trace: {_why_unrecognised(record.value)}")
        if count > len(unrecognised):
            self._warn(None, f"{count - len(unrecognised):,} more records are not traces")

    def close(self) -> Iterator[Read]:
        for reader in self._readers:
            yield from self._guarded(reader, reader.close, None)

    def _reader_for(self, record: Record) -> Reader | None:
        if under_way := next((reader for reader in self._used if reader.is_continued_by(record)), None):
            return under_way
        value = record.value
        for reader in self._readers:
            try:
                if reader.recognises(value):
                    return reader
            except MISSHAPEN:
                continue
        is_forced = self._context.options.format and isinstance(value, dict) and not _unwrapped(value)
        return self._readers[0] if is_forced else None

    def _guarded(self, reader: Reader, step: Callable[[], Iterable[Found]], line: int | None) -> Iterator[Read]:
        try:
            yield from ((found, reader.name) for found in step())
        except InputError as error:
            self._warn(line, str(error))
        except MISSHAPEN as error:
            self._warn(line, f"not shaped as {reader.name} records are ({type(error).__name__}: {str(error)[:80]})")

    def _warn(self, line: int | None, message: str) -> None:
        self._context.report(Problem(self._context.file, line, message))


def _unwrapped(value: Any) -> list[Any]:
    if is_numbered(value) and all(isinstance(item, dict | list) for item in value.values()):
        return list(value.values())
    if isinstance(value, dict):
        value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), None)
    return value if isinstance(value, list) else []


def _why_unrecognised(value: Any) -> str:
    if not isinstance(value, dict):
        return f"found {json_type(value)} where an object with a `messages` list belongs"
    keys = ", ".join(key[:30] for key in list(value)[:6]) or "none"
    return f"found an object with no `messages` list (its keys: {keys})"
