"""What the Claude Agent SDK streams, as the records of a session file: its Python classes and its partial events."""

from collections.abc import Iterator
from typing import Any

from misstep.formats.dialects.streams import AnthropicBlocks
from misstep.formats.fields import section
from misstep.formats.record import Record

_OTHER_TYPES = {
    "event": "stream_event",
    "rate_limit_info": "rate_limit_event",
    "new_conversation_id": "conversation_reset",
}
_BLOCK_TYPES = {"thinking": "thinking", "tool_use_id": "tool_result", "input": "tool_use", "text": "text"}


def as_streamed(value: dict[str, Any]) -> dict[str, Any]:
    """Anything else comes back as it is."""
    if "message" in value or "role" in value:
        return value
    if "subtype" in value and section(value, "data").get("type") == "system":
        return section(value, "data")
    if value.keys() >= {"subtype", "num_turns", "session_id"}:
        return value | {"type": "result"}
    if "type" not in value and (kind := next((kind for key, kind in _OTHER_TYPES.items() if key in value), None)):
        return value | {"type": kind}
    if not value.keys() >= {"content", "parent_tool_use_id"}:
        return value
    content = value["content"]
    body = {key: value.get(key) for key in ("model", "usage", "stop_reason")} | {"id": value.get("message_id")}
    body["content"] = [_typed(block) for block in content] if isinstance(content, list) else content
    return value | {"type": "assistant" if "model" in value else "user", "message": body}


def _typed(block: Any) -> Any:
    kind = next((kind for key, kind in _BLOCK_TYPES.items() if key in section(block)), None)
    return block | {"type": kind} if kind else block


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
