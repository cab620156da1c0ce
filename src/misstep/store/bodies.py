"""A run as it lies in the store."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from misstep.core.trace import Source, Trace
from misstep.store.records import Packer


class Preamble(NamedTuple):
    """A system prompt and a list of tools. Thousands of runs have the same, so they are kept once."""

    digest: str
    body: bytes


class _Shared(NamedTuple):
    prompt: str | None
    tools: list[dict[str, Any]]


class _Origin(Struct, array_like=True):
    source_id: str | None
    record: int | None = None
    line: int = 0
    derived_id: bool = False


_origin = msgspec.json.Decoder(_Origin).decode


def whole_trace(body: bytes, preamble: bytes | None, packer: Packer) -> Trace:
    trace = packer.unpack(body, Trace)
    if preamble:
        prompt, trace.tools = packer.unpack(preamble, _Shared)
        if prompt:
            trace.messages[0].content = prompt
    return trace


def origin_of(head: Trace) -> str:
    place = (head.source.record, head.source.line, head.source.derived_id) if head.source else ()
    return msgspec.json.encode((head.source_id, *place)).decode()


BODIES = "traces JOIN bodies ON bodies.trace = key LEFT JOIN preambles ON digest = preamble"
STORED = "id, file, format, origin, bodies.body, preambles.body"


class Stored(Struct):
    """A run as it lies in the store."""

    id: str
    file: str
    format: str
    origin: str
    body: bytes
    preamble: bytes | None

    def trace(self, packer: Packer) -> Trace:
        trace, origin = whole_trace(self.body, self.preamble, packer), _origin(self.origin)
        trace.id, trace.source_id = self.id, origin.source_id
        if origin.record is not None:
            trace.source = Source(self.file, origin.record, origin.line, self.format, origin.derived_id)
        return trace
