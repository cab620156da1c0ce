"""What became of each run that a scan has read."""

from array import array
from collections.abc import Sequence
from itertools import compress, count
from typing import get_args

from misstep.scanning.writing import Change

_CODES: dict[Change, int] = {change: code for code, change in enumerate(get_args(Change), 1)}


class Changes:
    """A byte at each run's key. A dict would take 80 MB for a million runs."""

    def __init__(self) -> None:
        self._codes = bytearray()

    def note(self, key: int, change: Change) -> None:
        """The first change stands, unless the run is then regraded."""
        if key >= len(self._codes):
            self._codes.extend(bytes(key + 1 - len(self._codes)))
        if change == "regraded" or not self._codes[key]:
            self._codes[key] = _CODES[change]

    def __bool__(self) -> bool:
        return bool(self._codes)

    def __contains__(self, key: int) -> bool:
        return key < len(self._codes) and bool(self._codes[key])

    def keys(self) -> Sequence[int]:
        return array("q", compress(count(), self._codes))

    def count(self, change: Change) -> int:
        return self._codes.count(_CODES[change])
