"""Bytes to traces."""

from misstep.formats.reading import Input, read_traces

__all__ = ["Input", "read_traces"]
