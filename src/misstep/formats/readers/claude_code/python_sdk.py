"""The Python SDK's message classes, saved as plain objects, back to the records that they were parsed from."""

from typing import Any

from misstep.formats.fields import section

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
