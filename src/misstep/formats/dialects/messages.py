"""One message, or a list of them, to native messages."""

import unicodedata
from collections.abc import Callable
from itertools import filterfalse
from typing import Any

from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Mark, Message, Role, ToolCall
from misstep.formats.dialects.approvals import held_in, note_held_calls
from misstep.formats.dialects.envelopes import is_no_step, is_responses_item, whole_reply, with_role
from misstep.formats.dialects.parts import are_parts, from_parts, joined, make_call, result_text
from misstep.formats.dialects.plain import read_plain
from misstep.formats.fields import as_text, first, is_true, json_type, section
from misstep.formats.usage import read_usage

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "caller"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "agent", "model"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_MARKS: dict[str, Mark] = {"injected": "injected", "summary": "summary", "compaction": "summary"}
_TOOL_NAME_KEYS = ("tool_name", "toolName")
_BODY_KEYS = ("content", "parts", "tool_calls", "function_call", "toolCalls", "additional_kwargs")
_READ_KEYS = frozenset(Message.__struct_fields__) | {
    *_BODY_KEYS,
    *"refusal reasoning_content stop_reason timestamp createdAt error type text instructions toolInvocations".split(),
}


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return not value.keys().isdisjoint(_BODY_KEYS) if "role" in value else with_role(value) is not None


def read_messages(values: Any, on_broken: Callable[[int, str], None] | None = None) -> list[Message]:
    """Raises InputError on a broken message, unless `on_broken` takes its position and what is wrong."""
    if isinstance(values, str):
        values = jsontext.loads_or_none(values) or values
    if not isinstance(values, list):
        raise InputError(f"the messages should be a list, not {json_type(values)}")
    messages: list[Message] = []
    after_item, instructions = False, None
    for position, given in enumerate(values):
        if not after_item and (plain := read_plain(given)):
            messages.append(plain)
            continue
        for value in filterfalse(is_no_step, whole_reply(given) or [given]):
            try:
                read = read_message(value)
            except InputError as error:
                if on_broken is None:
                    raise InputError(f"message {position} {error}") from None
                on_broken(position, str(error))
                continue
            # pydantic-ai repeats its instructions on every request.
            if isinstance(value.get("instructions"), str) and value["instructions"] != instructions:
                messages.append(Message("system", instructions := value["instructions"]))
            is_item = is_responses_item(value)
            if messages and (is_item or after_item) and continues_turn(messages[-1], read[0]):
                merge_turn(messages[-1], read.pop(0))
            messages += read
            after_item = is_item
    return messages


def continues_turn(earlier: Message, later: Message) -> bool:
    """The Responses API gives one turn's reasoning, text and calls as separate items."""
    return earlier.role == later.role == "assistant" and not (later.content and (earlier.content or earlier.tool_calls))


def merge_turn(earlier: Message, later: Message) -> None:
    earlier.content = joined(earlier.content, later.content)
    earlier.reasoning = joined(earlier.reasoning, later.reasoning)
    earlier.tool_calls += later.tool_calls


def read_message(value: Any) -> list[Message]:
    """Usually one message. Results that travel inside a message become messages of their own."""
    if not isinstance(value, dict):
        raise InputError(f"should be an object with a role and content, not {json_type(value)}")
    if "role" not in value or "lc" in value:
        value = with_role(value) or value
    label = value.get("role")
    if not isinstance(label, str) or not label.strip():
        raise InputError("has no role")
    known = ROLES.get(label) or ROLES.get(unicodedata.normalize("NFKC", label).strip(" \t.:").lower())
    role = known or "assistant"
    messages = _read_body(role, value)
    own = messages[-1]
    if own.role != role:
        own = next((message for message in reversed(messages) if message.role == role), own)
    own.name = (
        own.name or as_text(first(value, "name", *_TOOL_NAME_KEYS * (role == "tool"))) or (None if known else label)
    )
    _add_details(own, value)
    for message in messages:
        message.subagent, message.time = own.subagent, own.time
    if own.role == "assistant" and (held := held_in(first(value, "parts", "content"))):
        note_held_calls(messages, held)
    return messages


def _read_body(role: Role, value: dict[str, Any]) -> list[Message]:
    content = first(value, "content", "refusal", "text")
    if isinstance(value.get("parts"), list) and (value["parts"] or content is None):
        content = value["parts"]
    elif isinstance(value.get("toolInvocations"), list):
        invoked = [{"type": "tool-invocation", "toolInvocation": each} for each in value["toolInvocations"]]
        content = [*invoked, content] if content else invoked
    if isinstance(content, list) and are_parts(content, role):
        return from_parts(role, content)
    return [Message(role, result_text(content) if role == "tool" else as_text(content))]


def _add_details(message: Message, value: dict[str, Any]) -> None:
    listed = _read_calls(value)
    if message.tool_calls:
        # A streamed block keeps the empty input that it started with, and only the listed call has the arguments.
        by_id = {call.id: call for call in listed if call.id}
        listed = [by_id.get(c.id or "", c) if c.function.arguments in ("", "{}") else c for c in message.tool_calls]
    message.tool_calls = listed
    message.tool_call_id = message.tool_call_id or as_text(first(value, "tool_call_id", "toolCallId"))
    message.is_error |= is_true(first(value, "is_error", "isError")) or bool(value.get("error"))
    if isinstance(value.get("error"), str | dict) and value["error"]:
        message.content = message.content or as_text(value["error"])
    message.reasoning = message.reasoning or as_text(first(value, "reasoning", "reasoning_content")) or None
    message.mark = _MARKS.get(str(value.get("mark"))) or message.mark
    message.subagent = as_text(value.get("subagent"))
    message.finish_reason = as_text(first(value, "finish_reason", "stop_reason"))
    written = first(value, "time", "timestamp", "createdAt")
    message.time = None if written is None else read_stamp(written)
    message.usage = read_usage(value.get("usage"))
    extra = {key: item for key, item in value.items() if key not in _READ_KEYS and item not in (None, [], {})}
    if message.time is None and written is not None:
        extra |= {key: value[key] for key in ("time", "timestamp") if value.get(key) is not None}
    message.metadata = (value["metadata"] if isinstance(value.get("metadata"), dict) else {}) | extra


def _read_calls(value: dict[str, Any]) -> list[ToolCall]:
    calls = first(value, "tool_calls", "function_call", "toolCalls")
    if not (calls := calls or section(value, "additional_kwargs").get("tool_calls")):
        return []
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
    name = nested if isinstance(nested, str) else first(inner, "name", "toolName")
    return make_call(first(call, "id", "toolCallId"), name, first(inner, "arguments", "args", "input"))
