"""OTLP as it comes over the wire: requests to deliveries, and deliveries to runs."""

from misstep.formats.otlp.requests import binary, split, unpacked
from misstep.formats.otlp.runs import Piece, piece_of, run_of
from misstep.formats.otlp.sorting import Split

__all__ = ["Piece", "Split", "binary", "piece_of", "run_of", "split", "unpacked"]
