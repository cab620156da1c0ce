"""Span trees to conversations. A platform's reader only has to say what its spans mean."""

from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span, SpanKind, nanoseconds

__all__ = ["Span", "SpanKind", "SpanReader", "nanoseconds"]
