"""When a table's rows happened, and so in what order."""

import re
from typing import Any

from misstep.core.times import day_orders, read_stamp
from misstep.formats.cells import read_number
from misstep.formats.readers.table.rows import Entry

_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:\.\d+)?) ?([ap]m)?", re.IGNORECASE)


class TimeColumn:
    """Learns from a column's other values whether 01/02/2026 is in January or February."""

    def __init__(self) -> None:
        self._shown: set[bool] = set()
        self._first_ambiguous: tuple[int, str] | None = None

    def note(self, entry: Entry) -> None:
        orders = day_orders(entry.fields.get("time"))
        if len(orders) == 1:
            self._shown |= orders
        elif orders:
            self._first_ambiguous = self._first_ambiguous or (entry.line, entry.fields["time"])

    @property
    def doubt(self) -> tuple[int, str] | None:
        """The line and text of the first date that nothing so far settles."""
        return None if len(self._shown) == 1 else self._first_ambiguous

    def stamp(self, cell: Any) -> str | None:
        return read_stamp(cell, day_first=True in self._shown if len(self._shown) == 1 else None, serial=True)

    def in_order(self, entries: list[Entry]) -> list[Entry]:
        """By turn, then by time. A column orders the rows only if each of them has a value in it."""
        cells = [entry.fields.get("time") for entry in entries]
        # Days of one month sort alike however they are read, so a doubt need not keep the rows out of order.
        stamps = [read_stamp(cell, day_first=True in self._shown, serial=True) for cell in cells]
        turns = [read_number(entry.fields.get("turn")) for entry in entries]
        columns: list[list[Any]] = [turns, stamps if any(stamps) else [*map(_seconds, cells)]]
        keys = list(zip(*(column for column in columns if None not in column), strict=True))
        if not keys:
            return entries
        rows = list(zip(keys, entries, strict=True))
        # In a table that runs newest first, rows with the same time do too.
        if keys[0] > keys[-1] and keys == sorted(keys, reverse=True):
            rows.reverse()
        return [entry for _, entry in sorted(rows, key=lambda row: row[0])]


def _seconds(cell: Any) -> float | None:
    """A count of seconds or a time of day, which orders rows although it is no date."""
    if not (clock := _CLOCK.fullmatch(str(cell))):
        return read_number(cell, decimal_comma=True)
    parts = [float(part) for part in clock.groups()[:3] if part]
    if clock[4]:
        parts[0] = parts[0] % 12 + 12 * (clock[4].lower() == "pm")
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))
