"""The reader of OpenTelemetry spans."""

from collections.abc import Iterable
from typing import Any

from misstep.formats.readers.otel.conventions import interpret
from misstep.formats.readers.otel.envelopes import is_envelope, raw_spans
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span


class OpenTelemetryReader(SpanReader):
    name = "otel"

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and is_envelope(value)

    def spans(self, value: dict[str, Any]) -> Iterable[Span]:
        return map(interpret, raw_spans(value))
