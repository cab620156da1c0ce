"""Bytes to text, however they were compressed or encoded."""

import codecs
import gzip
import io
import json
import struct
import zipfile
import zlib
from contextlib import suppress
from typing import IO, Any, TextIO, cast

import zstandard

from misstep.core.errors import InputError
from misstep.formats import limits

READ_ERRORS: tuple[type[Exception], ...] = (
    InputError,
    OSError,
    EOFError,
    zlib.error,
    zstandard.ZstdError,
    zipfile.BadZipFile,
    UnicodeError,
)
# Python is often built without it.
with suppress(ImportError):
    from lzma import LZMAError

    READ_ERRORS += (LZMAError,)

ZIP = b"PK\x03\x04"

_ZSTANDARD_IN_ZIP = 93
_OTHER_FILES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"SQLite": "a database",
    ZIP: "an archive inside a compressed file. Unpack it first",
}


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    # Bytes that are not UTF-8 nearly always come from an editor that saved in the Windows code page.
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("misstep-cp1252", _as_windows_text)


class _Metered(io.RawIOBase):
    """Counts the bytes that pass. Given the meter on the compressed side, it stops a bomb."""

    def __init__(self, stream: Any, packed: "_Metered | int | None" = None) -> None:
        self._stream, self._packed, self.count = stream, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        if self._packed is not None and self.count > limits.LARGEST_RECORD:
            packed = self._packed if isinstance(self._packed, int) else self._packed.count
            if self.count > min(packed * limits.LARGEST_EXPANSION, limits.LARGEST_UNPACKED):
                raise InputError("it unpacks to far more than real logs do. If it is genuine, unpack it first.")
        return len(data)


def buffered(raw: Any) -> io.BufferedReader:
    return raw if isinstance(raw, io.BufferedReader) else io.BufferedReader(raw, buffer_size=1 << 16)


def decompressed(raw: IO[bytes]) -> io.BufferedReader:
    stream = buffered(raw)
    for _ in range(limits.DEEPEST_ARCHIVE):
        head, packed = stream.peek(4)[:4], _Metered(stream)
        if head.startswith(b"\x1f\x8b"):
            stream = buffered(_Metered(gzip.GzipFile(fileobj=cast(Any, packed)), packed))
        elif head == b"\x28\xb5\x2f\xfd":
            stream = buffered(_Metered(_unzstd(packed), packed))
    return stream


def open_archive(raw: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(raw)
    except NotImplementedError as error:
        raise InputError(f"cannot be unpacked: {error}") from None


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> io.BufferedReader:
    if member.compress_type != _ZSTANDARD_IN_ZIP:
        try:
            return buffered(_Metered(archive.open(member), member.compress_size))
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(f"cannot be unpacked: {error}") from None
    # zipfile reads this method only from Python 3.14 on, so the data is found behind the member's local header.
    file = cast(IO[bytes], archive.fp)
    file.seek(member.header_offset + 26)
    file.seek(sum(struct.unpack("<HH", file.read(4).ljust(4, b"\0"))), io.SEEK_CUR)
    return buffered(_Metered(_unzstd(io.BytesIO(file.read(member.compress_size))), member.compress_size))


def _unzstd(stream: Any) -> Any:
    return zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)


def open_text(stream: io.BufferedReader) -> TextIO:
    head = stream.peek(512)[:512]
    known = (label for magic, label in _OTHER_FILES.items() if head.startswith(magic))
    if what := "a tar archive. Unpack it first" if head[256:262] == b"\0ustar" else next(known, None):
        raise InputError(f"not traces: it is {what}")
    encoding = json.detect_encoding(head)
    return io.TextIOWrapper(stream, encoding, errors="misstep-cp1252" if encoding.startswith("utf-8") else "replace")


def why_unreadable(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"the compressed data is damaged or cut off ({error})"
