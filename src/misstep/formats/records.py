"""Text to JSON records: JSON Lines, one document, or documents one after another."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, dropwhile, islice
from typing import TextIO

from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.formats import limits
from misstep.formats.record import Broken, Record
from misstep.formats.tables import read_delimited, read_parquet
from misstep.formats.unpacking import open_text

_LINES_TO_SNIFF = 20
_FILLER = re.compile(r"[\s,\ufeff\x1e\x1a\0]*")
_OPENS_DOCUMENT = re.compile(r"\s*(?:[\[{]\s*$|\[\s*\{|\{.*[\[{,]\s*$)")
# A comment or a code fence above the data, as people add by hand.
_ASIDE = re.compile(r"//|# |```|/\*.*\*/\s*$")


def read_records(stream: io.BufferedReader) -> Iterator[Record | Broken]:
    """Every record in a file. A broken one costs only itself. JSON Lines are streamed."""
    if stream.peek(4).startswith(b"PAR1"):
        return read_parquet(stream)
    numbered = _numbered_lines(open_text(stream))
    head = list(islice(dropwhile(lambda entry: bool(_FILLER.fullmatch(entry[1])), numbered), _LINES_TO_SNIFF))
    if not head:
        raise InputError("the file is empty")
    data = list(dropwhile(lambda entry: bool(_ASIDE.match(entry[1]) or not entry[1].strip()), head)) or head
    first_number, first = data[0]
    later_records = any(line.startswith(('{"', '[{"')) and _is_record(line) for _, line in data[1:])
    if _is_record(first) or (later_records and not _OPENS_DOCUMENT.match(first)):
        return _from_lines(chain(data, numbered))
    if first.lstrip()[:1] in ("[", "{"):
        return _Scanner(_whole(chain(data, numbered)), first_number).records()
    if what := _other_text(first):
        raise InputError(f"not traces: {what}")
    return read_delimited((line for _, line in chain(head, numbered)), head[0][0])


def read_lines(data: bytes) -> Iterator[Record | Broken]:
    """Whole lines of JSON in UTF-8, from anywhere in a file. They are numbered from 1."""
    return _from_lines(_numbered_lines(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="misstep-cp1252")))


def _is_record(line: str) -> bool:
    try:
        value = jsontext.loads(line)
    except ValueError:
        return False
    return isinstance(jsontext.loads_or_none(value) if isinstance(value, str) else value, dict | list)


def _from_lines(numbered: Iterable[tuple[int, str]]) -> Iterator[Record | Broken]:
    for number, line in numbered:
        try:
            value = jsontext.loads(line)
        except ValueError:
            if line.startswith("```"):
                continue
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


def _numbered_lines(text: TextIO) -> Iterator[tuple[int, str]]:
    blank = 0
    for number, line in enumerate(iter(partial(text.readline, limits.LARGEST_RECORD), ""), 1):
        blank = blank + 1 if line == "\n" else 0
        if blank > limits.MOST_BLANK_LINES:
            raise InputError(f"over {limits.MOST_BLANK_LINES:,} blank lines in a row, so the rest was not read")
        if len(line) == limits.LARGEST_RECORD:
            raise InputError(f"line {number} is over {limits.LARGEST_RECORD >> 20} MB, so the rest was not read")
        yield number, line


def _whole(numbered: Iterable[tuple[int, str]]) -> str:
    text = io.StringIO()
    for _, line in numbered:
        if text.tell() + text.write("\n" if line.startswith("```") else line) > limits.LARGEST_DOCUMENT:
            raise InputError(f"one JSON document of over {limits.LARGEST_DOCUMENT >> 30} GB. Save it as JSON Lines.")
    return text.getvalue()


def _other_text(first_line: str) -> str | None:
    if first_line.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer, so run `git lfs pull`"
    return "it is HTML or XML" if first_line.lstrip().startswith("<") else None
