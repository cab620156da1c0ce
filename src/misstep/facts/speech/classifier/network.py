"""Each three pieces in a row are matched against learned features, and the best matches give the scores."""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from misstep.facts.speech.classifier.pieces import UNKNOWN, Pieces
from misstep.stats import one_thread

MOST_PIECES = 96
_WINDOWS = np.arange(MOST_PIECES)[:, None] + np.arange(3)


class Weights(msgspec.Struct):
    """What `weights.zst` holds, as MessagePack."""

    labels: list[str]
    pieces: str
    """One a line."""
    vectors: bytes
    """A row of 8-bit integers for each piece."""
    layers: list[tuple[bytes, bytes]]
    """The weights and the biases of the three layers, as 16-bit floats."""


class Network:
    def __init__(self, weights: Weights) -> None:
        known = weights.pieces.split("\n")
        self.labels = weights.labels
        self.pieces = Pieces(known)
        self._vectors = np.frombuffer(weights.vectors, np.int8).reshape(len(known), -1)
        layers = [[np.frombuffer(part, "<f2").astype(np.float32) for part in layer] for layer in weights.layers]
        self._layers = [(matrix.reshape(-1, len(bias)), bias) for matrix, bias in layers]

    def scores(self, pieces: list[int]) -> NDArray[np.float32]:
        """The log-odds of each label, for one to `MOST_PIECES` pieces."""
        (features, shift), (hidden, offset), (last, bias) = self._layers
        rows = self._vectors.take([UNKNOWN, *pieces, UNKNOWN], axis=0).astype(np.float32)
        windows = rows.take(_WINDOWS[: len(pieces)], axis=0).reshape(len(pieces), -1)
        with one_thread():
            best = np.maximum(windows.dot(features).max(axis=0) + shift, 0)
            scores: NDArray[np.float32] = np.maximum(best.dot(hidden) + offset, 0).dot(last) + bias
        return scores


@cache
def network() -> Network:
    """Loaded when the first sentence needs it."""
    packed = files(__package__).joinpath("weights.zst").read_bytes()
    return Network(msgspec.msgpack.decode(zstandard.decompress(packed), type=Weights))
