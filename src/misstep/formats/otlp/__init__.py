"""OTLP as it comes over the wire: requests to deliveries, and deliveries to runs."""

from misstep.formats.otlp.requests import split, unpacked
from misstep.formats.otlp.runs import Piece, piece_of, run_of

__all__ = ["Piece", "piece_of", "run_of", "split", "unpacked"]
