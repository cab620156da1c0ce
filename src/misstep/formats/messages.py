"""One message in the OpenAI or the Anthropic dialect, to native messages."""

import unicodedata
from typing import Any

from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Function, Mark, Message, Role, ToolCall
from misstep.formats.fields import as_text, first, is_true, json_type

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "agent", "model"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_MARKS: dict[str, Mark] = {"injected": "injected", "summary": "summary", "compaction": "summary"}
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use")
_REASONING_BLOCKS = ("thinking", "redacted_thinking", "reasoning")
_TOKEN_COUNTS = {
    "input_tokens": ("input_tokens", "prompt_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
}
_READ_KEYS = frozenset(Message.__struct_fields__) | {
    *("function_call", "refusal", "reasoning_content", "stop_reason", "timestamp", "error", "type", "text"),
}


def is_message(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "role" in value
        and not value.keys().isdisjoint(("content", "tool_calls", "function_call"))
    )


def read_messages(values: Any) -> list[Message]:
    if isinstance(values, str):
        values = jsontext.loads_or_none(values) or values
    if not isinstance(values, list):
        raise InputError(f"the messages should be a list, not {json_type(values)}")
    messages: list[Message] = []
    for position, value in enumerate(values):
        try:
            messages += read_message(value)
        except InputError as error:
            raise InputError(f"message {position} {error}") from None
    return messages


def read_message(value: Any) -> list[Message]:
    """Usually one message. Results that travel inside a message become messages of their own."""
    if not isinstance(value, dict):
        raise InputError(f"should be an object with a role and content, not {json_type(value)}")
    label = value.get("role")
    if not isinstance(label, str) or not label.strip():
        raise InputError("has no role")
    known = _ROLES.get(unicodedata.normalize("NFKC", label).strip(" \t.:").lower())
    role = known or "assistant"
    content = first(value, "content", "refusal", "text")
    if isinstance(content, list) and _are_blocks(content, role):
        messages = _from_blocks(role, content)
    else:
        messages = [Message(role, as_text(content))]
    own = next((message for message in reversed(messages) if message.role == role), messages[-1])
    own.name = as_text(value.get("name")) or (None if known else label)
    _add_details(own, value)
    for message in messages:
        message.subagent, message.time = own.subagent, own.time
    return messages


def _add_details(message: Message, value: dict[str, Any]) -> None:
    message.tool_calls = message.tool_calls or _read_calls(value)
    message.tool_call_id = as_text(value.get("tool_call_id")) or message.tool_call_id
    message.is_error |= is_true(value.get("is_error")) or bool(value.get("error"))
    if isinstance(value.get("error"), str | dict) and value["error"]:
        message.content = message.content or as_text(value["error"])
    message.reasoning = message.reasoning or as_text(first(value, "reasoning", "reasoning_content"))
    message.mark = _MARKS.get(str(value.get("mark"))) or message.mark
    message.subagent = as_text(value.get("subagent"))
    message.finish_reason = as_text(first(value, "finish_reason", "stop_reason"))
    message.time = read_stamp(first(value, "time", "timestamp"))
    message.usage = _read_usage(value.get("usage"))
    extra = {key: item for key, item in value.items() if key not in _READ_KEYS and item not in (None, [], {})}
    if message.time is None:
        extra |= {key: value[key] for key in ("time", "timestamp") if value.get(key) is not None}
    message.metadata = (value["metadata"] if isinstance(value.get("metadata"), dict) else {}) | extra


def _are_blocks(content: list[Any], role: Role) -> bool:
    if role == "tool":
        # A tool may return any list as data, so only the known blocks count.
        kinds = ("text", "image", "image_url", "tool_result")
        return bool(content) and all(isinstance(item, dict) and item.get("type") in kinds for item in content)
    return all(
        isinstance(item, str) or (isinstance(item, dict) and ("type" in item or "text" in item)) for item in content
    )


def _from_blocks(role: Role, blocks: list[Any]) -> list[Message]:
    messages: list[Message] = []
    current: Message | None = None
    for block in blocks:
        block = {"text": block} if isinstance(block, str) else block
        kind = str(block.get("type", "text"))
        if kind.endswith("tool_result"):
            messages.append(_read_result(block))
            current = None
            continue
        if current is None:
            messages.append(current := Message(role, None))
        if kind in _CALL_BLOCKS:
            current.tool_calls.append(_call(block.get("id"), block.get("name"), block.get("input")))
        elif kind in _REASONING_BLOCKS:
            current.reasoning = _joined(current.reasoning, as_text(first(block, "thinking", "text")) or "[redacted]")
        else:
            current.content = _joined(current.content, _block_text(block))
    return messages or [Message(role, None)]


def _joined(earlier: str | None, later: str) -> str:
    return f"{earlier}\n{later}" if earlier else later


def _block_text(block: dict[str, Any]) -> str:
    text = as_text(first(block, "text", "refusal", "content"))
    return f"[{block.get('type')}]" if text is None else text


def _read_result(block: dict[str, Any]) -> Message:
    content = block.get("content")
    nested_error = isinstance(content, dict) and str(content.get("type")).endswith("_error")
    as_blocks = isinstance(content, list) and _are_blocks(content, "tool")
    return Message(
        "tool",
        "\n".join(map(_block_text, content or ())) if as_blocks else as_text(content),
        tool_call_id=as_text(block.get("tool_use_id")),
        is_error=is_true(block.get("is_error")) or nested_error,
    )


def _read_calls(value: dict[str, Any]) -> list[ToolCall]:
    calls = first(value, "tool_calls", "function_call") or []
    if isinstance(calls, str):
        calls = jsontext.loads_or_none(calls) if calls.strip() else []
    if isinstance(calls, dict):
        calls = [calls]
    if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
        raise InputError("has tool_calls that are not a list of objects")
    return [_read_call(call) for call in calls]


def _read_call(call: dict[str, Any]) -> ToolCall:
    nested = first(call, "function", "custom")
    inner = nested if isinstance(nested, dict) else call
    name = nested if isinstance(nested, str) else inner.get("name")
    return _call(call.get("id"), name, first(inner, "arguments", "args", "input"))


def _call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    written = as_text(arguments)
    return ToolCall(as_text(call_id), "function", Function(as_text(name) or "", "{}" if written is None else written))


def _read_usage(usage: Any) -> dict[str, int]:
    if not isinstance(usage, dict):
        return {}
    counts = {name: [usage[key] for key in keys if type(usage.get(key)) is int] for name, keys in _TOKEN_COUNTS.items()}
    return {name: sum(values) for name, values in counts.items() if values}
