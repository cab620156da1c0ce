"""Paths to text, however the file was compressed or encoded."""

import codecs
import errno
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, TextIO, cast

import zstandard

from misstep.core.errors import InputError
from misstep.core.jsontext import storable

STDIN = "-"
READ_ERRORS = (OSError, EOFError, zlib.error, zstandard.ZstdError, zipfile.BadZipFile, UnicodeError)

_DEEPEST_WRAPPING = 3
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "__MACOSX"}
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FILES = {b"%PDF": "a PDF", b"\x89PNG": "an image", b"PAR1": "a Parquet table", b"SQLite": "a database"}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    # Bytes that are not UTF-8 nearly always come from an editor that saved in the Windows code page.
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("misstep-cp1252", _as_windows_text)


def files_under(path: str, unreadable: Callable[[OSError], None]) -> list[str]:
    """The path itself, or a folder's files in a fixed order, less hidden ones."""
    if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return [path]
    found: list[str] = []
    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS]
        found += (str(file) for name in names if not name.startswith(".") and (file := Path(folder, name)).is_file())
    return sorted(found)


def open_texts(path: str) -> Iterator[tuple[str, TextIO | InputError]]:
    """The name and text of a file, or of each member of an archive. What is not text gives the reason."""
    if path == STDIN and sys.stdin is None:
        raise OSError(errno.EBADF, "standard input is closed")
    with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as raw:
        yield from _unwrap("standard input" if path == STDIN else storable(path), raw, depth=0)


def _unwrap(name: str, raw: IO[bytes], depth: int) -> Iterator[tuple[str, TextIO | InputError]]:
    stream = io.BufferedReader(cast(Any, raw), buffer_size=1 << 16)
    head = stream.peek(512)[:512]
    if depth > _DEEPEST_WRAPPING:
        yield name, InputError("archives inside archives, too deep to read. Unpack it first.")
    elif head.startswith(b"\x1f\x8b"):
        yield from _unwrap(name, cast(IO[bytes], gzip.GzipFile(fileobj=stream)), depth + 1)
    elif head.startswith(b"\x28\xb5\x2f\xfd"):
        yield from _unwrap(name, zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True), depth + 1)
    elif head.startswith(b"PK\x03\x04"):
        yield from _members(name, stream, depth + 1)
    elif encoding := _encoding(head):
        errors = "misstep-cp1252" if encoding == "utf-8-sig" else "replace"
        yield name, io.TextIOWrapper(stream, encoding=encoding, errors=errors)
    else:
        what = next((label for magic, label in _OTHER_FILES.items() if head.startswith(magic)), "binary data")
        yield name, InputError(f"not traces: it is {what}")


def _members(name: str, stream: io.BufferedReader, depth: int) -> Iterator[tuple[str, TextIO | InputError]]:
    with zipfile.ZipFile(stream if stream.seekable() else io.BytesIO(stream.read())) as archive:
        for member in sorted(archive.namelist()):
            if member.endswith("/") or member.startswith("__MACOSX/"):
                continue
            try:
                raw = archive.open(member)
            except (RuntimeError, NotImplementedError) as error:
                yield f"{name}/{member}", InputError(f"cannot be unpacked: {error}")
            else:
                yield from _unwrap(f"{name}/{member}", raw, depth)


def _encoding(head: bytes) -> str | None:
    if marked := next((encoding for mark, encoding in _BYTE_ORDER_MARKS if head.startswith(mark)), None):
        return marked
    if len(head) >= 4 and head[0] in b"[{ \r\n" and head[1] == head[3] == 0:
        return "utf-16-le"
    if len(head) >= 4 and head[1] in b"[{ \r\n" and head[0] == head[2] == 0:
        return "utf-16-be"
    return None if b"\0" in head or head.startswith(tuple(_OTHER_FILES)) else "utf-8-sig"
