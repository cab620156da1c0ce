"""Text to JSON records: JSON Lines, one document, or documents one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from misstep.core import jsontext
from misstep.core.errors import InputError

_LINES_TO_SNIFF = 20
_FILLER = re.compile(r"[\s,\ufeff\x1e\x1a\0]*")
_OPENS_DOCUMENT = re.compile(r"\s*(?:[\[{]\s*$|\[\s*\{|\{.*[\[{,]\s*$)")
# A comment above the data, as people add by hand.
_ASIDE = re.compile(r"//|# |/\*.*\*/\s*$")


class Record(NamedTuple):
    value: Any
    line: int
    array: int = 0
    """Items of one top-level array share a number, since together they may be one conversation."""


class Broken(NamedTuple):
    line: int
    reason: str


def read_records(text: Iterable[str]) -> Iterator[Record | Broken]:
    """Every record in a text. A broken one costs only itself. JSON Lines are streamed."""
    numbered = ((number, "\n" if line.startswith("```") else line) for number, line in enumerate(text, 1))
    head: list[tuple[int, str]] = []
    for number, line in numbered:
        if not _FILLER.fullmatch(line) and not _ASIDE.match(line):
            head.append((number, line))
            break
    if not head:
        raise InputError("the file is empty")
    if _is_record(head[0][1]):
        return _from_lines(chain(head, numbered))
    head += islice(numbered, _LINES_TO_SNIFF)
    first_number, first = head[0]
    if not _OPENS_DOCUMENT.match(first) and any(line[:1] in "{[" and _is_record(line) for _, line in head[1:]):
        return _from_lines(chain(head, numbered))
    if first.lstrip()[0] not in "[{":
        raise InputError(f"not traces: {_describe(first)}. misstep reads JSON and JSON Lines.")
    return _Scanner("".join(line for _, line in chain(head, numbered)), first_number).records()


def _is_record(line: str) -> bool:
    try:
        value = jsontext.loads(line)
    except ValueError:
        return False
    return isinstance(jsontext.loads_or_none(value) if isinstance(value, str) else value, dict | list)


def _describe(first_line: str) -> str:
    opening = first_line.lstrip().lower()
    if opening.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer, so run `git lfs pull`"
    if opening.startswith("<"):
        return "it is HTML or XML"
    if max(opening.count(separator) for separator in ",;\t") >= 2:
        return "it looks like a table or plain text"
    return "it is plain text"


def _from_lines(numbered: Iterable[tuple[int, str]]) -> Iterator[Record | Broken]:
    for number, line in numbered:
        try:
            value = jsontext.loads(line)
        except ValueError:
            yield from _Scanner(line, number, salvage=False).records()
            continue
        if isinstance(value, str):
            value = jsontext.loads_or_none(value) or value
        if isinstance(value, list):
            yield from (Record(item, number, array=number) for item in value)
        else:
            yield Record(value, number)


class _Scanner:
    """Walks a text value by value, so that each has a line and the rest outlives a broken one."""

    def __init__(self, text: str, first_line: int, *, salvage: bool = True) -> None:
        self._text = text
        self._salvage = salvage
        self._line = first_line
        self._counted = 0

    def records(self) -> Iterator[Record | Broken]:
        text, position, array, arrays = self._text, 0, 0, 0
        while (position := self._skip_filler(position)) < len(text):
            if self._salvage and text[position] == ("]" if array else "["):
                arrays += 1
                position, array = position + 1, 0 if array else arrays
                continue
            line = self._line_at(position)
            try:
                value, position = jsontext.LENIENT.raw_decode(text, position)
                yield Record(jsontext.storable(value), line, array)
            except (ValueError, RecursionError) as error:
                yield self._broken(error, line)
                position = self._next_record(position)
                array = array if position < len(text) else 0
        if array:
            yield Broken(self._line_at(len(text.rstrip())), "the file ends before its closing ], so it may be cut off")

    def _skip_filler(self, position: int) -> int:
        filler = _FILLER.match(self._text, position)
        return filler.end() if filler else position

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = max(self._counted, position)
        return self._line

    def _broken(self, error: Exception, line: int) -> Broken:
        if not isinstance(error, json.JSONDecodeError):
            return Broken(line, "nested too deeply to read" if isinstance(error, RecursionError) else f"{error}")
        end = len(self._text.rstrip())
        if error.pos >= end or error.msg.startswith("Unterminated string"):
            return Broken(line, "the record is cut off before its end")
        fault = line + self._text.count("\n", self._counted, error.pos)
        place = f"line {fault}, " * (fault != line) + f"column {error.colno}"
        return Broken(line, f"not valid JSON: {error.msg.removesuffix(' at')} at {place}")

    def _next_record(self, broken_at: int) -> int:
        """Records of one file are indented alike, so the next starts where a line opens as this one did."""
        opening = self._text[self._text.rfind("\n", 0, broken_at) + 1 : broken_at]
        found = -1 if opening.strip() else self._text.find(f"\n{opening}{{", broken_at)
        return len(self._text) if found < 0 else found
