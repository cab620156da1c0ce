"""Bytes to traces."""

from misstep.formats.options import ReadOptions
from misstep.formats.reading import Input, read_traces
from misstep.formats.selection import selected

__all__ = ["Input", "ReadOptions", "read_traces", "selected"]
