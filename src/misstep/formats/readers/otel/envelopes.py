"""Raw spans out of OTLP JSON, Tempo, Jaeger, MLflow, Phoenix tables and flat dumps."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from misstep.formats.dialects.payloads import decoded
from misstep.formats.fields import as_text, first, section
from misstep.formats.spans.span import nanoseconds

_BATCHES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
_HEX = re.compile(r"(?:0x)?((?:[0-9a-fA-F]{16}){1,2})")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_DEFAULT_ATTRIBUTE_LIMIT = 128
# Jaeger adds these to the tags that it was sent.
_EXPORTERS_OWN = ("otel.", "span.kind", "internal.span.")
_PARENT_IS_REMOTE = 0x300
_SERVER, _CONSUMER = 2, 5


class Event(NamedTuple):
    name: str
    time: int
    attributes: dict[str, Any]


class RawSpan(NamedTuple):
    trace: str
    id: str
    parent: str | None = None
    name: str | None = None
    start: int | None = None
    end: int | None = None
    attributes: dict[str, Any] = {}  # noqa: RUF012
    events: tuple[Event, ...] = ()
    error: str | None = None
    is_cut: bool = False
    is_entry: bool = False
    resource: dict[str, Any] = {}  # noqa: RUF012


def is_envelope(value: dict[str, Any]) -> bool:
    if isinstance(first(value, *_BATCHES), list):
        return "batches" not in value or any(first(section(batch), *_SCOPES) for batch in value["batches"])
    if "traceID" in value and isinstance(value.get("spans"), list):
        return True
    has_attributes = "attributes" in value or any(key.startswith("attributes.") for key in value)
    return has_attributes and None not in _ids(value)


def raw_spans(value: dict[str, Any]) -> Iterator[RawSpan]:
    if batches := first(value, *_BATCHES):
        for batch in batches:
            resource = _attributes(section(batch, "resource").get("attributes"))
            for scope in first(batch, *_SCOPES) or ():
                yield from (read_span(span)._replace(resource=resource) for span in scope.get("spans") or ())
                yield from map(read_log, first(scope, "logRecords", "log_records") or ())
    elif "traceID" in value:
        yield from map(_read_jaeger_span, value["spans"])
    elif batches is None:
        yield read_span(value)


def read_span(span: dict[str, Any]) -> RawSpan:
    trace, span_id = _ids(span)
    columns = {key.removeprefix("attributes."): item for key, item in span.items() if key.startswith("attributes.")}
    attributes = _attributes(span.get("attributes")) | {key: item for key, item in columns.items() if item is not None}
    is_at_limit = sum(not key.startswith(_EXPORTERS_OWN) for key in attributes) == _DEFAULT_ATTRIBUTE_LIMIT
    if isinstance(span.get("span_kind"), str):
        attributes.setdefault("openinference.span.kind", span["span_kind"])
    events = tuple(_read_event(event) for event in decoded(first(span, "events", "span_events")) or ())
    parent = first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId") or section(
        span, "parentSpanContext"
    ).get("spanId")
    return RawSpan(
        _normal_id(trace, 32) or "",
        _normal_id(span_id, 16) or "",
        _normal_id(parent or section(span, "parent").get("span_id"), 16),
        as_text(span.get("name")),
        nanoseconds(
            first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "start_timestamp")
        ),
        nanoseconds(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", "end_timestamp")),
        attributes,
        events,
        _error(span, attributes, events),
        bool(first(span, "droppedAttributesCount", "dropped_attributes_count", "dropped_attributes")) or is_at_limit,
        is_entry(span.get("flags"), span.get("kind")),
    )


def is_entry(flags: object, kind: object) -> bool:
    """Its parent is another service's. Older SDKs do not flag that, but it is so of a server's span."""
    return (isinstance(flags, int) and flags & _PARENT_IS_REMOTE == _PARENT_IS_REMOTE) or kind in (_SERVER, _CONSUMER)


def _ids(span: dict[str, Any]) -> tuple[Any, Any]:
    places = (span, section(span, "context"), section(span, "spanContext"))
    trace = (first(place, "traceId", "trace_id", "context.trace_id") for place in places)
    own = (first(place, "spanId", "span_id", "context.span_id") for place in places)
    return next(filter(None, trace), None), next(
        filter(None, own), span.get("id") if "traceId" in span and "kind" in span else None
    )


def _normal_id(value: Any, digits: int) -> str | None:
    """Hex, as the specification has it, so that exports of one trace in different encodings join."""
    if isinstance(value, int):
        return f"{value:0{digits}x}" if value else None
    text = as_text(value) or ""
    if found := _HEX.fullmatch(text):
        return found[1].lower() if found[1].strip("0") else None
    return base64.b64decode(text).hex() if _BASE64.fullmatch(text) else text or None


def _attributes(given: Any) -> dict[str, Any]:
    given = decoded(given)
    if isinstance(given, list):
        return {pair["key"]: _value(pair.get("value")) for pair in given}
    return dict(section(given))


def _value(typed: Any) -> Any:
    """OTLP wraps each value in its type. Jaeger does not."""
    if not isinstance(typed, dict):
        return typed
    if not typed:
        return None
    kind, value = next(iter(typed.items()))
    kind = kind.lower().replace("_", "")
    if kind == "arrayvalue":
        return [_value(item) for item in value.get("values") or ()]
    if kind == "kvlistvalue":
        return _attributes(value.get("values") or [])
    return int(value) if kind == "intvalue" else value


def _read_event(event: dict[str, Any]) -> Event:
    time = nanoseconds(first(event, "timeUnixNano", "time_unix_nano", "timestamp", "time"))
    return Event(str(event.get("name")), time or 0, _attributes(event.get("attributes")))


def _error(span: dict[str, Any], attributes: dict[str, Any], events: tuple[Event, ...]) -> str | None:
    status = section(span, "status") or span
    code = str(first(status, "code", "status_code") or span.get("status")).upper()
    raised = exception_in(events)
    # An exception that was recorded and handled leaves the span's status OK.
    is_unhandled = raised is not None and not code.endswith(("1", "OK"))
    if not (code in ("2", "ERROR", "STATUS_CODE_ERROR") or attributes.get("error.type") or is_unhandled):
        return None
    stated = as_text(first(status, "message", "description", "status_message"))
    return raised or stated or str(attributes.get("error.type", "error"))


def exception_in(events: tuple[Event, ...]) -> str | None:
    """The type and message of the last that was recorded."""
    raised = next((event.attributes for event in reversed(events) if event.name == "exception"), None)
    if raised is None:
        return None
    return ": ".join(str(raised[key]) for key in ("exception.type", "exception.message") if raised.get(key))


def read_log(record: dict[str, Any]) -> RawSpan:
    """Some emitters send a span's messages apart from it, as log records."""
    attributes, body = _attributes(record.get("attributes")), _value(record.get("body"))
    name = first(record, "eventName", "event_name") or attributes.get("event.name")
    time = nanoseconds(first(record, "timeUnixNano", "time_unix_nano", "observedTimeUnixNano"))
    trace, span_id = _ids(record)
    event = Event(str(name), time or 0, attributes | section(decoded(body)))
    return RawSpan(_normal_id(trace, 32) or "-", _normal_id(span_id, 16) or "", events=(event,))


def _read_jaeger_span(span: dict[str, Any]) -> RawSpan:
    tags = _attributes(span.get("tags"))
    logs = [(_attributes(log.get("fields")), log.get("timestamp")) for log in span.get("logs") or ()]
    parents = [reference.get("spanID") for reference in span.get("references") or ()]
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    return read_span(
        {
            "traceId": str(span["traceID"]).zfill(32),
            "spanId": span["spanID"],
            "parentSpanId": parents[0] if parents else None,
            "name": span.get("operationName"),
            "startTime": span["startTime"],
            "endTime": span["startTime"] + span.get("duration", 0),
            "attributes": tags,
            "events": [{"name": fields.get("event"), "time": time, "attributes": fields} for fields, time in logs],
            "status": {"code": "ERROR" if failed else "OK", "message": tags.get("otel.status_description")},
            "dropped_attributes": tags.get("otel.dropped_attributes_count"),
        }
    )
