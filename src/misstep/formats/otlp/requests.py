"""One export request to what it holds of each trace."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import msgspec

from misstep.core import jsontext
from misstep.core.errors import InputError, missing_extra
from misstep.formats.fields import first
from misstep.formats.limits import nested_too_deeply
from misstep.formats.otlp.delivery import (
    BAD_IDS,
    LAYOUTS,
    NOT_GEN_AI,
    Delivery,
    Encoding,
    Signal,
    Split,
    are_ids,
    is_gen_ai,
)
from misstep.formats.reader import MISSHAPEN
from misstep.formats.readers.otel.envelopes import read_log, read_span

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_MOST_MEMBERS = 1000


def unpacked(body: bytes, most: int) -> bytes | None:
    """From gzip or deflate. None if there are more than `most` bytes in it."""
    whole = bytearray()
    for _ in range(_MOST_MEMBERS):
        if not body:
            return bytes(whole)
        member = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            whole += member.decompress(body, most + 1 - len(whole))
        except zlib.error as error:
            raise InputError(f"the body is not compressed as its Content-Encoding says: {error}") from None
        if len(whole) > most:
            return None
        if not member.eof:
            raise InputError("the compressed body is cut short")
        body = member.unused_data
    raise InputError("the compressed body has too many parts")


def split(body: bytes, signal: Signal, encoding: Encoding) -> Split:
    """Raises InputError if it is no request at all. A bad record costs only itself."""
    if encoding == "protobuf":
        found: Split = binary().split(body, signal)
        return found
    try:
        request = jsontext.loads(body.decode("utf-8-sig", "replace").strip() or "{}")
    except ValueError as error:
        raise InputError(f"the body is not JSON: {error}") from None
    if not isinstance(request, dict) or nested_too_deeply(request):
        raise InputError("the body is not an OTLP request")
    return _split_json(request, signal)


def as_envelope(delivery: Delivery) -> dict[str, Any]:
    if delivery.encoding == "json":
        return msgspec.json.decode(delivery.body, type=dict[str, Any])
    envelope: dict[str, Any] = binary().as_envelope(delivery.body, delivery.signal)
    return envelope


def binary() -> ModuleType:
    try:
        from misstep.formats.otlp import protobuf
    except ImportError:
        raise missing_extra("OTLP in protobuf", "otlp") from None
    return protobuf


def _split_json(request: dict[str, Any], signal: Signal) -> Split:
    layout, rejected, ended = LAYOUTS[signal], [], set()
    parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for resource in _level(request, layout.resources):
        by_trace = defaultdict(list)
        for record in (each for scope in _level(resource, layout.scopes) for each in _listed(scope, layout.records)):
            try:
                trace, has_root = _place_of(record, signal)
            except InputError as error:
                rejected.append(str(error))
                continue
            by_trace[trace].append(record)
            ended |= {trace} if has_root else set()
        for trace, records in by_trace.items():
            parts[trace].append({"resource": resource.get("resource"), layout.scopes: [{layout.records: records}]})
    deliveries = [
        Delivery(trace, signal, "json", msgspec.json.encode({layout.resources: part}), trace in ended)
        for trace, part in parts.items()
    ]
    return Split(deliveries, rejected)


def _place_of(record: Any, signal: Signal) -> tuple[str, bool]:
    """Its trace's id, and whether it is that trace's root."""
    try:
        span = read_span(record) if signal == "traces" else read_log(record)
    except MISSHAPEN as error:
        raise InputError(f"a record has a field of the wrong type ({type(error).__name__}: {error})") from None
    try:
        is_placed = are_ids(bytes.fromhex(span.trace), bytes.fromhex(span.id))
    except ValueError:
        is_placed = False
    if signal == "logs" and not (is_placed and is_gen_ai(span.events[0].name)):
        raise InputError(NOT_GEN_AI)
    if not is_placed:
        raise InputError(BAD_IDS)
    return span.trace, signal == "traces" and (not span.parent or span.is_entry)


def _level(parent: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    for each in _listed(parent, name):
        if not isinstance(each, dict):
            raise InputError(f"{_camel(name)} holds something that is not an object")
        yield each


def _listed(parent: dict[str, Any], name: str) -> list[Any]:
    if not isinstance(listed := first(parent, _camel(name), name) or [], list):
        raise InputError(f"{_camel(name)} is not a list")
    return listed


def _camel(name: str) -> str:
    head, *rest = name.split("_")
    return head + "".join(map(str.capitalize, rest))
