"""A run made ready for the store. Any process can do that, which leaves the store's one writer little to do."""

from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import Assessment
from misstep.core.signs import Signs
from misstep.core.sketch import Examined
from misstep.core.summary import Portrait
from misstep.core.trace import Source, Trace, conversation_digest, digest
from misstep.store.records import Packer


class Findings(Struct):
    assessment: Assessment
    portrait: Portrait | None
    signs: Signs | None
    examination: bytes


class Preamble(NamedTuple):
    """A system prompt and a list of tools. Thousands of runs have the same, so they are kept once."""

    digest: str
    body: bytes


class Parcel(Struct):
    head: Trace
    """Without its bulky fields. The body has no id or source, so these may still be changed."""
    steps: int
    conversation: str
    content: str
    """A digest of all that the record says, apart from where it was found."""
    body: bytes
    preamble: Preamble | None
    findings: Findings | None = None


class _Shared(NamedTuple):
    prompt: str | None
    tools: list[dict[str, Any]]


class _Origin(Struct, array_like=True):
    source_id: str | None
    record: int | None = None
    line: int = 0
    derived_id: bool = False


_IN_THE_HEAD = "id source_id source task agent model started_at outcome scores invalid session".split()
_SHORTEST_PREAMBLE = 400
_origin = msgspec.json.Decoder(_Origin).decode


def parcel_of(trace: Trace, packer: Packer) -> Parcel:
    bare = replace(trace, id="", source_id=None, source=None)
    head = Trace(messages=[], **{name: getattr(trace, name) for name in _IN_THE_HEAD})
    opening = next(iter(trace.messages), None)
    prompt = opening.content if opening and opening.role == "system" else None
    preamble = None
    if len(shared := msgspec.json.encode((prompt, trace.tools))) >= _SHORTEST_PREAMBLE:
        preamble, bare.tools = _preamble(shared), []
        if opening and prompt:
            bare.messages = [replace(opening, content=None), *trace.messages[1:]]
    content = digest(bare, preamble and preamble.digest)
    return Parcel(head, len(trace.messages), conversation_digest(trace.messages), content, packer.pack(bare), preamble)


@lru_cache(64)
def _preamble(shared: bytes) -> Preamble:
    return Preamble(digest(msgspec.json.decode(shared)), Packer().deflate(shared))


def _whole(body: bytes, preamble: bytes | None, packer: Packer) -> Trace:
    trace = packer.unpack(body, Trace)
    if preamble:
        prompt, trace.tools = packer.unpack(preamble, _Shared)
        if prompt:
            trace.messages[0].content = prompt
    return trace


def findings_of(examined: Examined, packer: Packer) -> Findings:
    packed = packer.pack(replace(examined, portrait=None, signs=None))
    return Findings(examined.assessment, examined.portrait, examined.signs, packed)


def under_id(findings: Findings, trace_id: str, packer: Packer) -> Findings:
    """A run's id is settled only as it is stored."""
    if findings.assessment.id == trace_id:
        return findings
    examined = packer.unpack(findings.examination, Examined)
    assessment = replace(examined.assessment, id=trace_id)
    return findings_of(Examined(assessment, examined.sketch, findings.portrait, findings.signs), packer)


def trace_in(parcel: Parcel, packer: Packer) -> Trace:
    head = parcel.head
    return replace(
        _whole(parcel.body, parcel.preamble.body if parcel.preamble else None, packer),
        id=head.id,
        source_id=head.source_id,
        source=head.source,
    )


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
        trace, origin = _whole(self.body, self.preamble, packer), _origin(self.origin)
        trace.id, trace.source_id = self.id, origin.source_id
        if origin.record is not None:
            trace.source = Source(self.file, origin.record, origin.line, self.format, origin.derived_id)
        return trace
