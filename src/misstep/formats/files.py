"""The files of an input. Members of an archive count as files in a folder of the archive's name."""

import errno
import io
import os
import posixpath
import sys
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, NamedTuple

from misstep.core.errors import InputError
from misstep.core.jsontext import storable
from misstep.core.problem import Problem
from misstep.formats import limits
from misstep.formats.frames import with_frames_as_rows
from misstep.formats.record import Broken, Record
from misstep.formats.records import read_records
from misstep.formats.unpacking import (
    READ_ERRORS,
    ZIP,
    buffered,
    decompressed,
    open_archive,
    open_member,
    open_text,
    why_unreadable,
)

STDIN = "standard input"

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "__MACOSX"}
_LONGEST_PATH_SHOWN = 300
_LONGEST_BARE_VALUE = 100

Opener = Callable[[], IO[bytes]]
_ARCHIVES_KEPT_OPEN = 16


class Remote(NamedTuple):
    """A file that is not on this machine's disk."""

    name: str
    opener: Opener


def name_of(path: str) -> str:
    """Bytes that are not UTF-8 are spelled out, so that two files never share a name."""
    return posixpath.normpath(Path(path).as_posix()).encode(errors="backslashreplace").decode()


def beside(name: str, relative: str) -> str:
    """The name of a file given relative to another's folder."""
    scheme, separator, path = name.rpartition("://")
    return scheme + separator + posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def names_under(path: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """What may be input in a folder, at any depth."""
    for folder, folders, names in os.walk(path, onerror=on_error):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        yield from (f"{folder}{os.sep}{name}" for name in names if not name.startswith("."))


class Files:
    """Names always use `/`."""

    def __init__(
        self, report: Callable[[Problem], None], on_look_beside: Callable[[str], None] = lambda _: None
    ) -> None:
        self._report, self._on_look_beside = report, on_look_beside
        self._openers: dict[str, Opener] = {}
        self._real_paths: set[str] = set()
        self._sorted: list[str] = []
        self._archives: dict[str, zipfile.ZipFile] = {}
        self._handles: dict[str, IO[bytes]] = {}
        self.used: set[str] = set()
        """Files that were read as part of another's run."""

    def add(self, paths: Iterable[str | Remote]) -> None:
        for path in paths:
            if isinstance(path, Remote):
                self._add(path.name, path.opener)
            elif path == "-":
                self._add(STDIN, _open_stdin)
            # Path.is_dir would raise on a name that is too long.
            elif os.path.isdir(path):  # noqa: PTH112
                self._add_folder(path)
            else:
                self._add_file(Path(path))
        self._sorted = sorted(self._openers)

    def __iter__(self) -> Iterator[str]:
        return iter(self._openers)

    def __contains__(self, name: str) -> bool:
        return name in self._openers

    def under(self, folder: str, pattern: str = "*") -> list[str]:
        """The input's files at any depth under a folder whose own name matches a pattern."""
        prefix = "" if folder in ("", ".") else f"{folder}/"
        rest = (self._sorted[at] for at in range(bisect_left(self._sorted, prefix), len(self._sorted)))
        names = takewhile(lambda name: name.startswith(prefix), rest)
        return [name for name in names if fnmatchcase(posixpath.basename(name), pattern)]

    def records(self, name: str) -> Iterator[Record | Broken]:
        with self._opener(name)() as raw:
            yield from with_frames_as_rows(read_records(decompressed(raw)))

    def load(self, name: str) -> list[Any]:
        """The values in a file that belongs to another's run, or none if it is absent.

        It is looked for on the disk too, so a name taken from a trace must first be found `in` the input.
        """
        if not self._exists(name):
            return []
        self.used.add(name)
        values = []
        try:
            for record in self.records(name):
                if isinstance(record, Broken):
                    self._report(Problem(name, record.line, record.reason))
                elif not limits.nested_too_deeply(record.value):
                    values.append(record.value)
        except READ_ERRORS as error:
            self._report(Problem(name, None, why_unreadable(error)))
        return values

    def short_text(self, name: str) -> str | None:
        """A file that holds one bare value, looked for as `load` does."""
        if not self._exists(name):
            return None
        try:
            with self._opener(name)() as raw:
                return open_text(buffered(raw)).read(_LONGEST_BARE_VALUE).strip()
        except READ_ERRORS as error:
            self._fail(name, error)
            return None

    def _exists(self, name: str) -> bool:
        if name in self:
            return True
        self._on_look_beside(name)
        return os.path.isfile(name)  # noqa: PTH113

    def _opener(self, name: str) -> Opener:
        return self._openers.get(name) or partial(_open_file, Path(name))

    def _add_folder(self, path: str) -> None:
        names = names_under(path, lambda error: self._fail(str(error.filename), error))
        found = [file for file in map(Path, names) if file.is_file()]
        if not found:
            self._fail(path, InputError("the folder holds no files"))
        for file in sorted(found):
            self._add_file(file)

    def _add_file(self, file: Path) -> None:
        if (real := os.path.realpath(file)) not in self._real_paths:
            self._real_paths.add(real)
            name = name_of(str(file))
            # A pipe can be opened only once, so it is not looked into beforehand.
            self._add(name, partial(_open_file, file), look_inside=os.path.isfile(file))  # noqa: PTH113

    def _add(self, name: str, opener: Opener, *, look_inside: bool = True, depth: int = 0) -> None:
        try:
            if name == STDIN:
                stream = buffered(opener())
                whole = stream.read() if stream.peek(4).startswith(ZIP) else None
                opener, look_inside = (partial(io.BytesIO, whole), True) if whole else (lambda: stream, False)
            if look_inside and _is_archive(opener):
                self._add_members(name, opener, depth + 1)
            else:
                self._openers[name[:_LONGEST_PATH_SHOWN] if len(name) > 4096 else name] = opener
        except READ_ERRORS as error:
            self._fail(name, error)

    def _add_members(self, name: str, opener: Opener, depth: int) -> None:
        if depth > limits.DEEPEST_ARCHIVE:
            raise InputError("archives inside archives, too deep to read. Unpack it first.")
        for member in self._archive(name, opener).infolist():
            inner = posixpath.normpath(f"/{member.filename}")
            if not member.filename.endswith("/") and "/." not in inner and "/__MACOSX/" not in inner:
                open_it = partial(self._open_member, name, opener, member)
                self._add(f"{name}{inner}", open_it, look_inside=inner.endswith((".zip", ".eval")), depth=depth)

    def _open_member(self, name: str, opener: Opener, member: zipfile.ZipInfo) -> IO[bytes]:
        return open_member(self._archive(name, opener), member)

    def _archive(self, name: str, opener: Opener) -> zipfile.ZipFile:
        """Only the latest few are kept open, since a folder may hold more archives than there are file handles."""
        if name not in self._archives:
            raw = opener()
            if not raw.seekable():
                raw = io.BytesIO(raw.read(limits.LARGEST_DOCUMENT))
            self._handles[name] = raw
            self._archives[name] = open_archive(raw)
            if len(self._archives) > _ARCHIVES_KEPT_OPEN:
                self._archives.pop(oldest := next(iter(self._archives)))
                self._handles.pop(oldest).close()
        return self._archives[name]

    def close(self) -> None:
        for handle in self._handles.values():
            handle.close()

    def _fail(self, name: str, error: Exception) -> None:
        self._report(Problem(storable(name[:_LONGEST_PATH_SHOWN]), None, why_unreadable(error)))


def _is_archive(opener: Opener) -> bool:
    with opener() as raw:
        return raw.read(len(ZIP)) == ZIP


def _open_file(file: Path) -> IO[bytes]:
    return file.open("rb")


def _open_stdin() -> IO[bytes]:
    if sys.stdin is None:
        raise OSError(errno.EBADF, "it is closed")
    return sys.stdin.buffer
