"""Which files of a growing folder are worth reading now. It polls, which works on every file system."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from misstep.formats import names_under
from misstep.scanning import is_of_the_store

# A log that is written to all day never rests.
_LONGEST_WAIT_FOR_QUIET = 5


class _State(NamedTuple):
    size: int
    modified: int


class _Unread(NamedTuple):
    """When a file was first and last seen to change, since it was read."""

    first: float
    last: float


class Changes(NamedTuple):
    files: list[str]
    unfinished: set[str]
    """Those that are still being written, and may end in half a record."""


class Folder:
    def __init__(self, paths: Sequence[str], quiet: float, leaving_out: Path) -> None:
        """`leaving_out` is the store, whose files change with every run."""
        self._paths, self._quiet, self._store = paths, quiet, leaving_out
        self._states = dict(self._stat_all())
        self._unread: dict[str, _Unread] = {}

    def files(self) -> list[str]:
        """In the order in which a scan reads them."""
        return sorted(self._states, key=lambda name: name.split(os.sep))  # noqa: PTH206

    def changes(self, now: float) -> Changes | None:
        states = dict(self._stat_all())
        for name in (name for name, state in states.items() if self._states.get(name) != state):
            self._unread[name] = _Unread(self._unread.get(name, _Unread(now, now)).first, now)
        self._states, self._unread = states, {name: each for name, each in self._unread.items() if name in states}
        rested = {name for name, each in self._unread.items() if now - each.last >= self._quiet}
        longest = max(_LONGEST_WAIT_FOR_QUIET, 2 * self._quiet)
        overdue = {name for name, each in self._unread.items() if now - each.first >= longest} - rested
        if not rested | overdue:
            return None
        self._unread = {name: each for name, each in self._unread.items() if name not in rested}
        self._unread |= dict.fromkeys(overdue, _Unread(now, now))
        return Changes(sorted(rested | overdue), set(self._unread))

    def _stat_all(self) -> Iterator[tuple[str, _State]]:
        for path in self._paths:
            for name in names_under(path) if Path(path).is_dir() else [path]:
                try:
                    found = os.stat(name)  # noqa: PTH116
                except OSError:
                    continue
                if stat.S_ISREG(found.st_mode) and found.st_size and not is_of_the_store(name, self._store):
                    yield name, _State(found.st_size, found.st_mtime_ns)
