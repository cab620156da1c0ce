"""A run made ready for the store. Any process can do that, which leaves the store's one writer little to do."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import Assessment
from misstep.core.sketch import Examined
from misstep.core.summary import Portrait
from misstep.core.trace import Source, Trace, conversation_digest, digest
from misstep.store.records import Packer


class Findings(Struct):
    assessment: Assessment
    portrait: Portrait | None
    examination: bytes


class Parcel(Struct):
    head: Trace
    """Without its bulky fields. The body has no id or source, so these may still be changed."""
    steps: int
    conversation: str
    content: str
    """A digest of all that the record says, apart from where it was found."""
    body: bytes
    findings: Findings | None = None


class _Origin(Struct, array_like=True):
    source_id: str | None
    record: int | None = None
    line: int = 0
    derived_id: bool = False


_IN_THE_HEAD = "id source_id source task agent model started_at outcome scores invalid session".split()
_origin = msgspec.json.Decoder(_Origin).decode


def parcel_of(trace: Trace, packer: Packer) -> Parcel:
    bare = replace(trace, id="", source_id=None, source=None)
    head = Trace(messages=[], **{name: getattr(trace, name) for name in _IN_THE_HEAD})
    return Parcel(head, len(trace.messages), conversation_digest(trace.messages), digest(bare), packer.pack(bare))


def findings_of(examined: Examined, packer: Packer) -> Findings:
    return Findings(examined.assessment, examined.portrait, packer.pack(replace(examined, portrait=None)))


def under_id(findings: Findings, trace_id: str, packer: Packer) -> Findings:
    """A run's id is settled only as it is stored."""
    if findings.assessment.id == trace_id:
        return findings
    examined = packer.unpack(findings.examination, Examined)
    return findings_of(Examined(replace(examined.assessment, id=trace_id), examined.sketch, findings.portrait), packer)


def trace_in(parcel: Parcel, packer: Packer) -> Trace:
    head = parcel.head
    return replace(packer.unpack(parcel.body, Trace), id=head.id, source_id=head.source_id, source=head.source)


def origin_of(head: Trace) -> str:
    place = (head.source.record, head.source.line, head.source.derived_id) if head.source else ()
    return msgspec.json.encode((head.source_id, *place)).decode()


class Stored(Struct):
    """A run as it lies in the store."""

    id: str
    file: str
    format: str
    origin: str
    body: bytes

    def trace(self, packer: Packer) -> Trace:
        trace, origin = packer.unpack(self.body, Trace), _origin(self.origin)
        trace.id, trace.source_id = self.id, origin.source_id
        if origin.record is not None:
            trace.source = Source(self.file, origin.record, origin.line, self.format, origin.derived_id)
        return trace
