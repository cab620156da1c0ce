"""An attribute limit can cut a numbered message or call in two. What is left of it is not what was said."""

from typing import Any

from misstep.formats.fields import section

_BODY = ("content", "contents", "tool_calls", "function_call", "function_call_name", "refusal")


def whole_messages(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Some SDKs drop the newest attributes and others the oldest, so either end may be cut."""
    kept = list(messages)
    if kept and not kept[0].get("role"):
        del kept[0]
    if kept and isinstance(calls := kept[-1].get("tool_calls"), list):
        kept[-1] = kept[-1] | {"tool_calls": list(filter(_is_whole_call, calls))}
    if kept and not (kept[-1].get("role") and any(map(_says_something, map(kept[-1].get, _BODY)))):
        del kept[-1]
    return kept


def _is_whole_call(call: Any) -> bool:
    call = section(call, "tool_call") or section(call)
    return (section(call, "function") or call).keys() >= {"name", "arguments"}


def _says_something(body: Any) -> bool:
    if not isinstance(body, list):
        return bool(body)
    parts = (section(part, "message_content") or section(part) for part in body)
    return any(part.keys() - {"type"} for part in parts)
