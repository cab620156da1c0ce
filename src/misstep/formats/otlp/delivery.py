"""The part of an export request that belongs to one trace, and what both encodings go by in finding it."""

from typing import Literal, NamedTuple

Signal = Literal["traces", "logs"]
Encoding = Literal["json", "protobuf"]


class Delivery(NamedTuple):
    """What one request held of one trace, in the encoding that it came in."""

    trace: str
    signal: Signal
    encoding: Encoding
    body: bytes
    has_root: bool = False


class Layout(NamedTuple):
    """The names of a request's three levels, as protobuf has them."""

    resources: str
    scopes: str
    records: str


LAYOUTS: dict[Signal, Layout] = {
    "traces": Layout("resource_spans", "scope_spans", "spans"),
    "logs": Layout("resource_logs", "scope_logs", "log_records"),
}
BAD_IDS = "a trace id must have 16 bytes and a span id 8, not all zero"
NOT_GEN_AI = "only GenAI events that name their trace and span are kept"


class Split(NamedTuple):
    deliveries: list[Delivery]
    rejected: list[str]
    """Why, for each record that was not kept."""


def are_ids(trace: bytes, span: bytes) -> bool:
    return len(trace) == 16 and len(span) == 8 and any(trace) and any(span)


def is_gen_ai(event_name: object) -> bool:
    return str(event_name).startswith("gen_ai.")
