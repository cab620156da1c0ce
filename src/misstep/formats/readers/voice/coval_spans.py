"""The agent's own spans of a Coval conversation: what was heard, and how long each reply took.

Coval publishes the spans' names and attributes, but no shape for a row, so OTLP's and a flat table's are both read.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from misstep.core.trace import Message
from misstep.formats.fields import as_number, as_text, first
from misstep.formats.reader import MISSHAPEN
from misstep.formats.readers.otel.envelopes import RawSpan, read_span
from misstep.formats.readers.voice.call import snake_case

_COLUMNS = {"span_name": "name", "span_attributes": "attributes", "timestamp": "start_time"}
NANOSECONDS = 1e9


class _Exchange(NamedTuple):
    heard: str
    """The last that the caller said before it."""
    latency: float | None


def read_spans(rows: Any) -> list[RawSpan]:
    """In the order in which they began. A row that cannot be read does not cost the transcript."""
    spans = []
    for row in map(snake_case, rows if isinstance(rows, list) else ()):
        try:
            span = read_span({_COLUMNS[key]: row[key] for key in _COLUMNS if key in row} | row)
        except MISSHAPEN:
            continue
        # OpenTelemetry's table for ClickHouse gives a duration in nanoseconds.
        if span.start and not span.end and (lasted := as_number(first(row, "duration_ns", "duration"))) is not None:
            span = span._replace(end=span.start + int(lasted))
        spans.append(span)
    return sorted(spans, key=lambda span: span.start or 0)


def note_latencies(messages: Sequence[Message], spans: Sequence[RawSpan]) -> None:
    """The spans' clock is not the transcript's, so they are matched by what was heard, or else by their order."""
    spoken = [each for each in messages if each.role in ("user", "assistant") and each.content and not each.mark]
    turns = [(asked, reply) for asked, reply in pairwise(spoken) if (asked.role, reply.role) == ("user", "assistant")]
    exchanges, said = _exchanges(spans), [letters(asked.content) for asked, _ in turns]
    heard = [each.heard for each in exchanges]
    for number, (_, reply) in enumerate(turns):
        words = said[number]
        if words and said.count(words) == heard.count(words):
            places = [place for place, other in enumerate(heard) if other == words]
            latency = exchanges[places[said[:number].count(words)]].latency
        elif len(exchanges) == len(turns) and not (heard[number] and heard[number] in said):
            latency = exchanges[number].latency
        else:
            continue
        if latency is not None:
            reply.metadata["latency"] = latency


def _exchanges(spans: Sequence[RawSpan]) -> list[_Exchange]:
    """Each runs from the end of recognition to the first byte of the synthesised reply."""
    found = []
    for stt, tts in pairwise(span for span in spans if span.name in ("stt", "tts")):
        if (stt.name, tts.name) == ("stt", "tts"):
            wait, first_byte = None, as_number(tts.attributes.get("metrics.ttfb"))
            if stt.end and tts.start and tts.start >= stt.end:
                wait = round((tts.start - stt.end) / NANOSECONDS + (first_byte or 0), 3)
            found.append(_Exchange(heard_in(stt), wait))
    return found


def heard_in(stt: RawSpan) -> str:
    return letters(as_text(first(stt.attributes, "transcript", "stt.transcription")))


def letters(text: str | None) -> str:
    return re.sub(r"\W+", "", text or "").casefold()
