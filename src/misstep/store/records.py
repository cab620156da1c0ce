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
        return self._compressor.compress(msgspec.json.encode(record))

    def unpack(self, body: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self._decompressor.decompress(body), type=kind)
        except (zstandard.ZstdError, msgspec.DecodeError) as error:
            raise StoreError(f"a record in the store is damaged ({error}). Restore the store from a copy.") from None
