"""The part of an export request that belongs to one trace."""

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
