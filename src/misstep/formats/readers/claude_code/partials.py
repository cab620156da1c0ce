"""A stream's partial events to whole responses, for a log that kept only those."""

from collections.abc import Iterator
from typing import Any

from misstep.formats.dialects.streams import AnthropicBlocks
from misstep.formats.fields import section
from misstep.formats.record import Record


def with_whole_responses(records: list[Record]) -> Iterator[Record]:
    """The SDK repeats every block in an `assistant` record, so beside those the events add nothing."""
    has_responses = any(record.value.get("type") == "assistant" for record in records)
    message: dict[str, Any] = {}
    blocks = AnthropicBlocks()
    for record in records:
        if record.value.get("type") != "stream_event":
            yield record
        elif not has_responses:
            event = section(record.value, "event")
            message = section(event, "message") or message
            for block in blocks.add(event):
                whole = {"type": "assistant", "message": message | {"content": [block]}}
                yield record._replace(value=record.value | whole)
