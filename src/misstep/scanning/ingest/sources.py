"""The files that an input names, each with a stamp that changes when it does."""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from misstep.core.trace import digest
from misstep.formats import name_of, names_under

# Within a tick of a file system's clock, a file can change again and keep its time.
_SECONDS_TO_SETTLE = 2
_BYTES_OF_AN_ENDING = 4096
_ABSENT = (-1,)
_OWN_ENDINGS = re.compile(r"(-(wal|shm|journal|live|job\d+))?")


class Source(NamedTuple):
    path: str
    name: str
    size: int | None = None
    """None for anything but a plain file: a pipe, or what is missing or cannot be looked into."""
    state: tuple[int, ...] | None = None
    """None where it cannot be trusted to show a change."""

    def place(self, block: int | None = None) -> str:
        """What the store knows it by, or one block of it."""
        return digest(whereabouts(self.path), self.name, block)

    def stamp(self, how: str) -> str | None:
        return digest(how, self.state) if self.state else None


def sources_of(paths: Sequence[str], store: Path | None, *, have_rested: bool = False) -> list[Source]:
    """In the order in which they are read, each once, and without the store's own files.

    If the caller has seen that they `have_rested`, their states are trusted however recent.
    """
    seen: set[object] = set()
    found = []
    for path in _expanded(paths):
        try:
            about = os.stat(path) if path != "-" else None  # noqa: PTH116
        except (OSError, ValueError):
            about = None
        if about is None or not stat.S_ISREG(about.st_mode):
            found.append(Source(path, name_of(path)))
        elif (
            identity := (about.st_dev, about.st_ino or path) if about.st_nlink == 1 else os.path.realpath(path)
        ) not in seen:
            seen.add(identity)
            found.append(Source(path, name_of(path), about.st_size, _state(about, has_rested=have_rested)))
    return [each for each in found if not is_of_the_store(each.path, store) or each.path in paths]


def state_of(path: str) -> tuple[int, ...] | None:
    """As a source's, and that there is no such file is a state too."""
    try:
        return _state(os.stat(path))  # noqa: PTH116
    except (OSError, ValueError):
        return _ABSENT


def ending_of(path: str, size: int) -> str:
    """A digest of the last bytes of a file's first `size`. Empty if it cannot be read."""
    try:
        with Path(path).open("rb") as raw:
            raw.seek(start := max(size - _BYTES_OF_AN_ENDING, 0))
            return sha256(raw.read(size - start)).hexdigest()[:24]
    except OSError:
        return ""


def whereabouts(path: str) -> bytes:
    return os.fsencode(os.path.abspath(path))  # noqa: PTH100


def is_of_the_store(path: str, store: Path | None) -> bool:
    """The store itself, its log or one of its locks."""
    if store is None or store.name not in path:
        return False
    own, whole = os.path.realpath(path), os.path.realpath(store)
    return own.startswith(whole) and bool(_OWN_ENDINGS.fullmatch(own, len(whole)))


def _state(about: os.stat_result, *, has_rested: bool = False) -> tuple[int, ...] | None:
    has_settled = has_rested or about.st_mtime < time.time() - _SECONDS_TO_SETTLE
    return (about.st_size, about.st_mtime_ns, about.st_ctime_ns, about.st_ino) if has_settled else None


def _expanded(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        faults: list[OSError] = []
        names = list(filter(os.path.isfile, names_under(path, faults.append))) if os.path.isdir(path) else []  # noqa: PTH112
        yield from sorted(names, key=lambda name: name.split(os.sep)) or [path]  # noqa: PTH206
        # Reading them says what is wrong with them.
        yield from (str(fault.filename) for fault in faults if names)
