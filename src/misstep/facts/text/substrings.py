"""Find many short texts in one long one, without reading it through for each."""

from bisect import bisect_left

# Below these, reading it through costs less than an index.
_SHORTEST_INDEXED = 30_000
_SEARCHES_BEFORE_INDEXING = 30
_BITS_OF_A_BYTE = 6
_LOW_BITS = (1 << _BITS_OF_A_BYTE) - 1
_MOST_PIECES_TRIED = 8
_MOST_PLACES_TRIED = 30


class Haystack:
    def __init__(self, text: bytes) -> None:
        self._text = text
        self._searches = 0
        self._index: _Index | None = None

    def find(self, part: bytes) -> int:
        """As `bytes.find`."""
        self._searches += 1
        if self._searches <= _SEARCHES_BEFORE_INDEXING or len(self._text) < _SHORTEST_INDEXED or not part:
            return self._text.find(part)
        self._index = self._index or _Index(self._text)
        return self._index.find(part)


class _Index:
    """Every position in a text, sorted by the few bytes that start there.

    An entry is 64 bits: the low bits of as many bytes as fit, and then the position.
    """

    def __init__(self, text: bytes) -> None:
        import numpy as np

        self._text = text
        self._position_bits = len(text).bit_length()
        self._width = (64 - self._position_bits) // _BITS_OF_A_BYTE
        codes = np.frombuffer(text + bytes(self._width), np.uint8) & _LOW_BITS
        entries = np.zeros(len(text), np.uint64)
        for offset in range(self._width):
            entries <<= _BITS_OF_A_BYTE
            entries |= codes[offset : offset + len(text)]
        entries <<= self._position_bits
        entries |= np.arange(len(text), dtype=np.uint32)
        entries.sort()
        self._entries = entries.data

    def find(self, part: bytes) -> int:
        # Ids often share their start or their end, so the rarest piece says where to look.
        last = max(len(part) - self._width, 0)
        offsets = [last, *range(0, last, self._width)[:_MOST_PIECES_TRIED]]
        pieces = ((offset, self._starting_with(part[offset : offset + self._width])) for offset in offsets)
        offset, entries = min(pieces, key=lambda piece: len(piece[1]))
        position = (1 << self._position_bits) - 1
        if len(part) < self._width and len(entries) > _MOST_PLACES_TRIED:
            import numpy as np

            return self._text.find(part, int((np.asarray(entries) & position).min()))
        starts = ((entry & position) - offset for entry in entries)
        found = (start for start in starts if start >= 0 and self._text.startswith(part, start))
        # Only the entries of a piece of full width are in the order of the text.
        return next(found, -1) if len(part) >= self._width else min(found, default=-1)

    def _starting_with(self, piece: bytes) -> memoryview:
        key = 0
        for byte in piece:
            key = key << _BITS_OF_A_BYTE | byte & _LOW_BITS
        spare = self._position_bits + _BITS_OF_A_BYTE * (self._width - len(piece))
        return self._entries[bisect_left(self._entries, key << spare) : bisect_left(self._entries, key + 1 << spare)]
