"""Stored deliveries to runs, as the same spans would be read from a file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from misstep.core.errors import InputError
from misstep.core.trace import Source, Trace, conversation_digest
from misstep.formats.continuations import Continuations, earlier_ends
from misstep.formats.otlp.delivery import Delivery
from misstep.formats.otlp.requests import as_envelope
from misstep.formats.reader import MISSHAPEN, Found
from misstep.formats.readers.otel.conventions import interpret
from misstep.formats.readers.otel.envelopes import raw_spans
from misstep.formats.sessions import joined_by_session
from misstep.formats.spans.assembler import Assembled, assemble
from misstep.formats.spans.thread import links_of

LIVE_SOURCE = "live traffic"


_ENDS_TRIED = 40


class Piece(NamedTuple):
    """One OpenTelemetry trace. A run is several where each model call, or each turn, is a trace of its own."""

    assembled: Assembled
    start: int
    has_root: bool

    @property
    def response(self) -> str | None:
        """None unless it is a lone call."""
        call = self.assembled.lone_call
        return (links_of(call)[0] or "") if call else None

    @property
    def earlier_response(self) -> str | None:
        call = self.assembled.lone_call
        return links_of(call)[1] if call else None

    def earlier_conversations(self) -> list[str]:
        """The digest that each earlier call would have had, the latest first."""
        messages = self.assembled.trace.messages
        return [
            conversation_digest(messages[:end]) for end in earlier_ends(messages, self.assembled.asked)[:_ENDS_TRIED]
        ]

    def previous_conversation(self) -> str | None:
        """That of the call just before it."""
        asked = self.assembled.trace.messages[: self.assembled.asked]
        replies = [step for step, message in enumerate(asked) if message.role == "assistant"]
        return conversation_digest(asked[: replies[-1] + 1]) if replies else None


def piece_of(deliveries: Iterable[Delivery]) -> Piece | None:
    """None if no agent was at work in it."""
    try:
        records = [raw for delivery in deliveries for raw in raw_spans(as_envelope(delivery))]
        assembled = assemble(list(map(interpret, records)))
    except MISSHAPEN as error:
        raise InputError(f"{type(error).__name__}: {error}") from None
    # A log record has the id of its span, and no name.
    spans = {span.id: span for span in records if span.name is not None or span.start}
    tops = [span for span in spans.values() if span.parent not in spans]
    has_root = any(not span.parent for span in tops) or all(span.is_entry for span in tops)
    start = min((span.start for span in records if span.start), default=0)
    return assembled and Piece(assembled, start, has_root=has_root and bool(tops))


def run_of(pieces: Sequence[Piece], *, join_sessions: bool) -> Trace:
    lone_calls, traces = Continuations(), []
    for (trace, call, asked), _, _ in sorted(pieces, key=lambda piece: (piece.start, piece.assembled.trace.id)):
        found = Found(trace, 0)
        traces += [each.trace for each in (lone_calls.add(found, asked, *links_of(call)) if call else [found])]
    traces += (each.trace for each in lone_calls.rest())
    run = max(joined_by_session(traces) if join_sessions else traces, key=lambda trace: len(trace.messages))
    run.source = Source(LIVE_SOURCE, 1, format="otel")
    try:
        return msgspec.json.decode(msgspec.json.encode(run), type=Trace)
    except (msgspec.MsgspecError, *MISSHAPEN) as error:
        raise InputError(f"it has a field of the wrong type: {error}") from None
