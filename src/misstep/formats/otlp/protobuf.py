"""Binary OTLP. Importing this needs the otlp extra."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from misstep.core.errors import InputError
from misstep.formats.otlp.delivery import BAD_IDS, LAYOUTS, NOT_GEN_AI, Delivery, Signal, Split, are_ids, is_gen_ai
from misstep.formats.readers.otel.envelopes import is_entry

# These have the wire form of the collector's requests, whose modules would import gRPC's.
_MESSAGES: dict[Signal, Any] = {"traces": TracesData, "logs": LogsData}


def split(body: bytes, signal: Signal) -> Split:
    layout, rejected = LAYOUTS[signal], []
    parts: dict[bytes, Any] = defaultdict(_MESSAGES[signal])
    ended = set()
    for resource in getattr(_parsed(body, signal), layout.resources):
        for scope in getattr(resource, layout.scopes):
            by_trace = defaultdict(list)
            for record in getattr(scope, layout.records):
                if why := _fault_in(record, signal):
                    rejected.append(why)
                    continue
                by_trace[record.trace_id].append(record)
                if signal == "traces" and (not any(record.parent_span_id) or is_entry(record.flags, record.kind)):
                    ended.add(record.trace_id)
            for trace, records in by_trace.items():
                own = getattr(parts[trace], layout.resources).add(resource=resource.resource)
                getattr(own, layout.scopes).add(scope=scope.scope, **{layout.records: records})
    deliveries = [
        Delivery(trace.hex(), signal, "protobuf", part.SerializeToString(), trace in ended)
        for trace, part in parts.items()
    ]
    return Split(deliveries, rejected)


def as_envelope(body: bytes, signal: Signal) -> dict[str, Any]:
    """In the shape that the file reader takes. The library's own conversion is many times slower."""
    layout, plain = LAYOUTS[signal], _span if signal == "traces" else _log
    return {
        layout.resources: [
            {
                "resource": {"attributes": _attributes(resource.resource.attributes)},
                layout.scopes: [
                    {layout.records: list(map(plain, getattr(scope, layout.records)))}
                    for scope in getattr(resource, layout.scopes)
                ],
            }
            for resource in getattr(_parsed(body, signal), layout.resources)
        ]
    }


def _parsed(body: bytes, signal: Signal) -> Any:
    try:
        return _MESSAGES[signal].FromString(body)
    except DecodeError as error:
        raise InputError(f"the body is not OTLP protobuf: {error}") from None


def _fault_in(record: Any, signal: Signal) -> str | None:
    is_placed = are_ids(record.trace_id, record.span_id)
    if signal == "traces":
        return None if is_placed else BAD_IDS
    named = (pair.value.string_value for pair in record.attributes if pair.key == "event.name")
    return None if is_placed and is_gen_ai(record.event_name or next(named, "")) else NOT_GEN_AI


def _span(span: Any) -> dict[str, Any]:
    return {
        "traceId": span.trace_id.hex(),
        "spanId": span.span_id.hex(),
        "parentSpanId": span.parent_span_id.hex(),
        "name": span.name,
        "kind": span.kind,
        "flags": span.flags,
        "startTimeUnixNano": span.start_time_unix_nano,
        "endTimeUnixNano": span.end_time_unix_nano,
        "attributes": _attributes(span.attributes),
        "droppedAttributesCount": span.dropped_attributes_count,
        "events": [
            {"name": event.name, "timeUnixNano": event.time_unix_nano, "attributes": _attributes(event.attributes)}
            for event in span.events
        ],
        "status": {"code": span.status.code, "message": span.status.message},
    }


def _log(record: Any) -> dict[str, Any]:
    return {
        "traceId": record.trace_id.hex(),
        "spanId": record.span_id.hex(),
        "eventName": record.event_name,
        "timeUnixNano": record.time_unix_nano or record.observed_time_unix_nano,
        "attributes": _attributes(record.attributes),
        "body": {"value": _value(record.body)},
    }


def _attributes(pairs: Iterable[Any]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(typed: Any) -> Any:
    if (kind := typed.WhichOneof("value")) is None:
        return None
    value = getattr(typed, kind)
    match kind:
        case "array_value":
            return list(map(_value, value.values))
        case "kvlist_value":
            return _attributes(value.values)
        case "bytes_value":
            return base64.b64encode(value).decode()
        case "double_value" if not math.isfinite(value):
            return None
    return value
