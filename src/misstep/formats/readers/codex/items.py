"""Responses items as Codex logs them."""

import re
from typing import Any

from misstep.core import jsontext
from misstep.core.trace import Message
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import result_text
from misstep.formats.fields import section

_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|subagent_notification|turn_aborted|user_shell_command|skill"
    r"|user_action|hook_prompt|recommended_plugins|\w+_(?:context|instructions))\b|# AGENTS\.md instructions"
    r"|Warning: apply_patch was requested via)"
)
_SUMMARY = "Another language model started to solve this problem"


def read_item(item: dict[str, Any]) -> list[Message]:
    if item.get("role") == "user":
        return _read_user(item.get("content"))
    if item.get("type") == "custom_tool_call":
        # Free text, such as a patch, would look like arguments that failed to be JSON.
        item = item | {"input": {"input": item.get("input")}}
    output = item.get("output")
    if isinstance(output, dict) and "content" in output:
        item = item | {"output": output["content"], "is_error": output.get("success") is False}
    messages = read_message(item)
    for message in messages:
        message.metadata = {}
        message.is_error |= message.role == "tool" and bool(section(data_of(message), "metadata").get("exit_code"))
        message.finish_reason = "stop" if item.get("phase") == "final_answer" else None
    return messages


def data_of(result: Message) -> dict[str, Any]:
    text = result.content or ""
    return section(jsontext.loads_or_none(text)) if text.startswith("{") else {}


def _read_user(content: Any) -> list[Message]:
    texts = [result_text([part]) or "" for part in content] if isinstance(content, list) else [str(content or "")]
    injected = "\n".join(text for text in texts if _INJECTED.match(text))
    typed = "\n".join(text for text in texts if not _INJECTED.match(text))
    messages = [
        Message("user", injected, mark="injected"),
        Message("user", typed, mark="summary" if typed.startswith(_SUMMARY) else None),
    ]
    return [message for message in messages if message.content]
