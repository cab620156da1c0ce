"""Records that must wait for the rest of their group, kept on disk once they are many."""

import tempfile
from array import array
from collections.abc import Iterator

_KEPT_IN_MEMORY = 4 * 2**20


class Spool:
    def __init__(self) -> None:
        self._file: tempfile.SpooledTemporaryFile[bytes] | None = None
        self._places: dict[str, array[int]] = {}
        self._size = 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def add(self, group: str, record: bytes) -> None:
        """Every record is added before any is read."""
        self._file = self._file or tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115 (see close)
        self._places.setdefault(group, array("Q")).extend((self._size, len(record)))
        self._size += self._file.write(record)

    def records(self, group: str) -> Iterator[bytes]:
        assert self._file
        places = self._places[group]
        for start, length in zip(places[::2], places[1::2], strict=True):
            self._file.seek(start)
            yield self._file.read(length)

    def close(self) -> None:
        if self._file:
            self._file.close()
