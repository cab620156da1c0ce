"""Tables to records."""

import io
from collections.abc import Iterable, Iterator

from misstep.core.errors import InputError
from misstep.formats.record import Broken, Record


def read_delimited(lines: Iterable[str], first_line: int) -> Iterator[Record | Broken]:
    raise InputError("not traces: it is plain text")


def read_parquet(stream: io.BufferedReader) -> Iterator[Record | Broken]:
    raise InputError("not traces: it is a Parquet table")
