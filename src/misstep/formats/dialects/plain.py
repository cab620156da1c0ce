"""A shortcut for the commonest message: OpenAI's, with text for content and nothing to put in `metadata`."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from misstep.core.trace import Message, Role, ToolCall


class _Plain(Struct):
    role: Role
    content: str | None = None
    name: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    is_error: bool = False
    # OpenAI's SDK writes these even where they are empty.
    refusal: None = None
    audio: None = None
    function_call: None = None
    annotations: Annotated[list[Any], Meta(max_length=0)] | None = None


_KEYS = frozenset(_Plain.__struct_fields__)


def read_plain(value: Any) -> Message | None:
    """What `read_message` would make of it, or None if it is not that plain."""
    if not isinstance(value, dict) or not _KEYS.issuperset(value):
        return None
    try:
        plain = msgspec.convert(value, _Plain)
    except msgspec.ValidationError:
        return None
    calls = plain.tool_calls or []
    # The id may be under another name.
    if calls and any("toolCallId" in call for call in value["tool_calls"]):
        return None
    return Message(plain.role, plain.content, plain.name or None, calls, plain.tool_call_id, plain.is_error)
