"""Records as compressed JSON."""

from typing import Any, TypeVar

import msgspec
import zstandard

from misstep.core.errors import StoreError

T = TypeVar("T")


class Packer:
    """A compressor may not be shared between threads, so each user of the store has its own."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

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
