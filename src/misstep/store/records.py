"""Records as compressed JSON."""

from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import msgspec
import zstandard

from misstep.core.errors import StoreError

T = TypeVar("T")


@cache
def _dictionary() -> zstandard.ZstdCompressionDict:
    """Typical records, which halve a short one. Every store needs this very file, so it may never change."""
    text = files("misstep.store").joinpath("dictionary.txt").read_bytes()
    dictionary = zstandard.ZstdCompressionDict(text, zstandard.DICT_TYPE_RAWCONTENT)
    dictionary.precompute_compress(level=3)
    return dictionary


class Packer:
    """A compressor may not be shared between threads, so each user of the store has its own."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=3, dict_data=_dictionary(), write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor(_dictionary())

    def pack(self, record: Any) -> bytes:
        return self.deflate(msgspec.json.encode(record))

    def deflate(self, data: bytes) -> bytes:
        return self._compressor.compress(data)

    def unpack(self, body: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.inflate(body), type=kind)
        except msgspec.DecodeError as error:
            raise _damaged(error) from None

    def inflate(self, body: bytes) -> bytes:
        try:
            return self._decompressor.decompress(body)
        except zstandard.ZstdError as error:
            raise _damaged(error) from None


def _damaged(error: Exception) -> StoreError:
    return StoreError(f"a record in the store is damaged ({error}). Restore the store from a copy.")
