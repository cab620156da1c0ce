"""Tables to records: CSV and TSV as people and spreadsheets save them, and Parquet."""

import csv
import io
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import msgspec

from misstep.core.errors import InputError, missing_extra
from misstep.core.jsontext import storable
from misstep.formats import limits
from misstep.formats.columns import KNOWN_NAMES, PER_CONVERSATION, plain
from misstep.formats.record import Broken, Record

_DELIMITERS = ",\t;|"
_LINES_TO_SNIFF = 200
_MOST_TITLE_ROWS = 12
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*+\s*', re.IGNORECASE)
_LABEL = re.compile(r"(?=.{1,100}$)(?:#|[^\W\d]\S*(?: \S+){0,4}(?<![.!?:]))")
_FENCE = re.compile(r"```\w*")
_PADDING = " \t\xa0\ufeff\x1a\0"
_ROWS_IN_A_BATCH = 256


class Row(dict[str, Any]):
    """A table's row, less its empty cells."""

    def __init__(self, cells: Iterable[tuple[str, Any]], columns: tuple[str, ...], delimiter: str = "") -> None:
        super().__init__((column, cell) for column, cell in cells if cell is not None and cell != "")
        self.columns = columns
        self.delimiter = delimiter


class _Header(NamedTuple):
    """The fields are in the order in which two candidates are compared."""

    known_names: int
    filled: int
    rows_above: int
    delimiter: str


def read_delimited(lines: Iterable[str], first_line: int) -> Iterator[Record | Broken]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LARGEST_RECORD))
    lines = iter(lines)
    head = list(islice(lines, _LINES_TO_SNIFF))
    delimiters = _DELIMITERS
    if head and (declared := _SEPARATOR_LINE.fullmatch(head[0])):
        delimiters, head, first_line = declared[1], head[1:], first_line + 1
    candidates = [header for delimiter in delimiters for header in _possible_headers(head, delimiter)]
    # A cell may hold a NUL, as a tool's output can. A file with one is binary only if no column's name is known.
    if any("\0" in line or "\ufffd" in line for line in head) and not any(header.known_names for header in candidates):
        raise InputError("not traces: it is binary data")
    if not candidates:
        raise InputError("not traces: it is plain text")
    header = max(candidates, key=lambda header: (header.known_names, header.filled, -header.rows_above))
    rows = _split(chain(head, lines), header.delimiter, _is_quoted(head, header.delimiter), first_line)
    return _under_header(islice(rows, header.rows_above, None), header.delimiter)


class _Cells(NamedTuple):
    line: int
    cells: list[str]
    ends_its_line: bool


def _split(lines: Iterable[str], delimiter: str, quoted: bool, first_line: int) -> Iterator[_Cells | Broken]:
    """The rows that are not empty."""
    last: str | None = ""

    def watched() -> Iterator[str]:
        nonlocal last
        for last in lines:  # noqa: UP028
            yield last
        last = None

    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(watched(), delimiter=delimiter, quoting=quoting, skipinitialspace=True)  # type: ignore[arg-type]
    line = first_line
    try:
        for cells in reader:
            if last is None:
                yield Broken(line, "a quote that opens in this row is never closed, so the file may be cut off")
            elif any(cell.strip(_PADDING).strip() for cell in cells) and not _FENCE.fullmatch(delimiter.join(cells)):
                yield _Cells(line, [cell.strip(_PADDING) for cell in cells], last.endswith("\n"))
            line = first_line + reader.line_num
    except csv.Error as error:
        yield Broken(line, f"the table cannot be read from here on: {error}")


def _is_quoted(head: list[str], delimiter: str) -> bool:
    """Spreadsheets quote the cells of a TSV file. Most programs do not, and then a quote is only a character."""
    try:
        if delimiter == "\t":
            list(csv.reader(head, delimiter=delimiter, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)
    return True


def _possible_headers(head: list[str], delimiter: str) -> Iterator[_Header]:
    """A header has names that are known, or else labels above rows that are as wide as it is."""
    split = _split(head, delimiter, _is_quoted(head, delimiter), 1)
    rows = [row.cells for row in split if isinstance(row, _Cells)]
    for position, cells in enumerate(rows[:_MOST_TITLE_ROWS]):
        filled, below = [cell for cell in cells if cell], rows[position + 1 :]
        known = sum(len(cell) < 100 and plain(cell) in KNOWN_NAMES for cell in filled)
        is_even = sum(len(row) == len(cells) for row in below) > 0.8 * len(below)
        if delimiter == "|" and not cells[0]:
            continue  # A table in a Markdown page.
        if known > 1 and (is_even or known * 2 > len(filled)):
            yield _Header(known, len(filled), position, delimiter)
        elif len(filled) > 1 and is_even and all(map(_LABEL.fullmatch, filled)):
            yield _Header(0, len(filled), position, delimiter)
        elif len(cells) == 1 and not position and cells[0].lower() in PER_CONVERSATION["messages"].split():
            yield _Header(1, 1, position, delimiter)


def _under_header(rows: Iterator[_Cells | Broken], delimiter: str) -> Iterator[Record | Broken]:
    header: list[str] = []
    columns: tuple[str, ...] = ()
    is_ragged = False
    for row in rows:
        if isinstance(row, Broken):
            yield row
        elif not header:
            header, columns = row.cells, _column_names(row.cells)
        elif any(row.cells[len(header) :]):
            counts = f"{len(row.cells)} cells under {len(header)} columns"
            yield Broken(row.line, f"the row has {counts}. Put quotes round any cell that holds {delimiter!r}.")
        elif len(row.cells) < len(header) and not row.ends_its_line and not is_ragged:
            yield Broken(row.line, "the row is cut off before its end")
        # Tables that were joined end to end repeat their header.
        elif row.cells != header:
            is_ragged |= len(row.cells) < len(header)
            yield Record(Row(zip(columns, row.cells, strict=False), columns, delimiter), row.line)


def _column_names(header: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split())
        names[name if name and name not in names else f"{name or 'column'} {number}"] = None
    return tuple(names)


def read_parquet(stream: io.BufferedReader) -> Iterator[Record | Broken]:
    if stream.seekable():
        yield from _parquet_rows(stream)
        return
    # A Parquet file's index is at its end.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from _parquet_rows(copy)


def _parquet_rows(file: IO[bytes]) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise InputError(str(missing_extra("reading Parquet", "parquet"))) from None
    try:
        table = parquet.ParquetFile(file)
        columns = _column_names(table.schema_arrow.names)
        batches = table.iter_batches(_ROWS_IN_A_BATCH, use_threads=False)
        rows = (cells for batch in batches for cells in zip(*map(_plain_cells, batch.columns), strict=True))
        for number, cells in enumerate(rows, 1):
            yield Record(Row(zip(columns, cells, strict=True), columns), number)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet table is damaged or cut off ({str(error).strip()[:120]})") from None


def _plain_cells(column: Any) -> list[Any]:
    """A Parquet column as values that JSON can hold."""
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        # Python's dates stop at microseconds. The values are in UTC whatever zone the column names.
        column = column.cast(pyarrow.timestamp("us"), safe=False)
    elif pyarrow.types.is_binary(column.type) or pyarrow.types.is_large_binary(column.type):
        with suppress(pyarrow.ArrowInvalid):
            column = column.cast(pyarrow.large_string())
    cells: list[Any] = storable(msgspec.to_builtins(column.to_pylist(maps_as_pydicts="lossy"), enc_hook=str))
    return [_without_padding(cell) for cell in cells] if pyarrow.types.is_nested(column.type) else cells


def _without_padding(value: Any, in_arguments: bool = False) -> Any:
    """A column has one type, so every call is stored with the arguments of all the others, as nulls."""
    if isinstance(value, list):
        return [_without_padding(item, in_arguments) for item in value]
    if not isinstance(value, dict):
        return value
    kept = ((key, item) for key, item in value.items() if item is not None or not in_arguments)
    return {key: _without_padding(item, in_arguments or key in ("args", "arguments", "input")) for key, item in kept}
