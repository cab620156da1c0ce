"""Replies in the encoding of their request. The two binary ones are written here, so that they need no extra."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from misstep.core.masking.gate import mask
from misstep.formats import Encoding, Signal

_PROTOBUF = "application/x-protobuf"
_ENCODINGS: dict[str, Encoding] = {
    "application/json": "json",
    _PROTOBUF: "protobuf",
    "application/protobuf": "protobuf",
}
_COUNTED = {"traces": "rejectedSpans", "logs": "rejectedLogRecords"}


def encoding_of(request: Request) -> Encoding | None:
    return _ENCODINGS.get(request.headers.get("content-type", "").partition(";")[0].strip().lower())


def accepted(encoding: Encoding, signal: Signal, rejected: int, why: str) -> Response:
    """An ExportTraceServiceResponse, or its twin for logs."""
    if encoding == "json":
        return JSONResponse({"partialSuccess": {_COUNTED[signal]: str(rejected), "errorMessage": why}} if why else {})
    partial_success = b"\x08" + _varint(rejected) + _delimited(2, why.encode(errors="replace"))
    return Response(_delimited(1, partial_success) if why else b"", media_type=_PROTOBUF)


def refused(request: Request, status: int, why: str, headers: dict[str, str] | None = None) -> Response:
    """A google.rpc.Status."""
    if encoding_of(request) == "protobuf":
        return Response(_delimited(2, mask(why).encode(errors="replace")), status, headers, _PROTOBUF)
    return JSONResponse({"message": mask(why)}, status, headers)


def _delimited(field: int, value: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(value)) + value


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
