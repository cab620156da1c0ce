"""Bytes to traces."""

from misstep.formats.options import ReadOptions
from misstep.formats.reading import Input, read_traces

__all__ = ["Input", "ReadOptions", "read_traces"]
