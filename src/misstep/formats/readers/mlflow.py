"""MLflow traces: OpenTelemetry spans whose attributes are each JSON, under the trace's `info`."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from misstep.formats.dialects.payloads import decoded
from misstep.formats.fields import as_scores, as_text, first, section
from misstep.formats.readers.otel.conventions import interpret
from misstep.formats.readers.otel.envelopes import read_span
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span


class MlflowReader(SpanReader):
    name = "mlflow"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        value = _whole(value)
        return isinstance(section(value, "data").get("spans"), list) and _trace_id(section(value, "info")) is not None

    def spans(self, value: dict[str, Any]) -> Iterator[Span]:
        value = _whole(value)
        info, trace = value["info"], _trace_id(value["info"]) or ""
        judged = [each for each in info.get("assessments") or () if each.get("valid") is not False]
        feedback = {
            str(first(each, "assessment_name", "name")): section(each, "feedback").get("value") for each in judged
        }
        expected = {
            str(first(each, "assessment_name", "name")): each["expectation"].get("value")
            for each in judged
            if each.get("expectation")
        }
        yield Span(
            trace=trace,
            session=as_text(section(first(info, "trace_metadata", "request_metadata")).get("mlflow.trace.session")),
            scores=as_scores({name: {"yes": 1, "no": 0}.get(str(score), score) for name, score in feedback.items()}),
            expected=expected or None,
            metadata={key: tag for key, tag in section(info, "tags").items() if not key.startswith("mlflow.")},
        )
        for span in map(read_span, value["data"]["spans"]):
            attributes = {key: None if item == "null" else decoded(item) for key, item in span.attributes.items()}
            yield replace(interpret(span._replace(attributes=attributes)), trace=trace)


def _whole(value: Any) -> Any:
    """A row of `search_traces` has the whole trace in one cell."""
    return decoded(value["trace"]) if section(value).keys() >= {"trace", "trace_id", "spans"} else value


def _trace_id(info: dict[str, Any]) -> str | None:
    return as_text(first(info, "trace_id", "request_id"))
