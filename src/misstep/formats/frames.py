"""A data frame that pandas saved as one JSON object, as its rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from misstep.formats.fields import section
from misstep.formats.record import Broken, Record
from misstep.formats.tables import Row


def with_frames_as_rows(records: Iterable[Record | Broken]) -> Iterator[Record | Broken]:
    for record in records:
        if isinstance(record, Record) and type(record.value) is dict and (rows := _rows(record.value)):
            yield from (Record(Row(row.items(), tuple(row)), record.line, record.line) for row in rows)
        else:
            yield record


def is_numbered(value: Any) -> bool:
    """An object that stands for a list, since its keys are row numbers."""
    return isinstance(value, dict) and bool(value) and all(key.isdigit() for key in value)


def _rows(frame: dict[str, Any]) -> list[dict[str, Any]]:
    names, data = frame.get("columns"), frame.get("data")
    if isinstance(data, list) and "fields" in section(frame, "schema"):
        return data if all(isinstance(row, dict) for row in data) else []
    if isinstance(data, list) and isinstance(names, list):
        fits = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(map(str, names), row, strict=True)) for row in data] if fits else []
    if frame and all(map(is_numbered, frame.values())):
        numbers = dict.fromkeys(number for column in frame.values() for number in column)
        return [{name: column.get(number) for name, column in frame.items()} for number in numbers]
    return []
