"""A stream's partial events to whole responses, for a log that kept only those."""

from collections.abc import Iterator
from typing import Any

from misstep.core import jsontext
from misstep.formats.fields import section
from misstep.formats.record import Record

_DELTAS = ("text", "thinking", "partial_json")


def with_whole_responses(records: list[Record]) -> Iterator[Record]:
    """The SDK repeats every block in an `assistant` record, so beside those the events add nothing."""
    has_responses = any(record.value.get("type") == "assistant" for record in records)
    message: dict[str, Any] = {}
    blocks: dict[object, dict[str, Any]] = {}
    for record in records:
        if record.value.get("type") != "stream_event":
            yield record
        elif not has_responses:
            event = section(record.value, "event")
            kind, index = event.get("type"), str(event.get("index"))
            if kind == "message_start":
                message = section(event, "message")
            elif kind == "content_block_start":
                blocks[index] = dict(section(event, "content_block"))
            elif kind == "content_block_delta" and index in blocks:
                delta = section(event, "delta")
                blocks[index] |= {key: f"{blocks[index].get(key, '')}{delta[key]}" for key in _DELTAS if key in delta}
            elif kind == "content_block_stop" and index in blocks:
                response = message | {"content": [_finished(blocks.pop(index))]}
                yield record._replace(value=record.value | {"type": "assistant", "message": response})


def _finished(block: dict[str, Any]) -> dict[str, Any]:
    written = block.get("partial_json")
    return block | {"input": jsontext.loads_or_none(written) or written} if written else block
