"""Messages that have no plain `role`, rewritten so that they do: Responses items, LangChain and pydantic-ai."""

from typing import Any

from misstep.formats.dialects.approvals import APPROVAL_ITEMS, APPROVAL_PARTS
from misstep.formats.fields import first, first_section, section

Plain = dict[str, Any]

_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
_BOOKKEEPING = (*APPROVAL_ITEMS, "mcp_list_tools", "item_reference", "tool_search_output")
_HOSTED_INPUTS = ("arguments", "input", "action", "queries", "code", "operation")
_HOSTED_OUTPUTS = ("error", "output", "results", "outputs", "result")
# These come back with an item of their own. A provider runs any other call itself, and reports it in one item.
_ANSWERED_APART = (
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "shell_call",
    "computer_call",
    "apply_patch_call",
)


def is_responses_item(value: Plain) -> bool:
    kind = value.get("type")
    if not isinstance(kind, str) or "role" in value:
        return False
    if kind in ("reasoning", "compaction"):
        return not value.keys().isdisjoint(("summary", "encrypted_content", "providerData"))
    return (
        kind.endswith(("_call", "_call_output", "_call_result"))
        and kind != "tool_call"
        and ("call_id" in value or "callId" in value or "status" in value or kind == "mcp_call")
    )


def is_no_step(value: Any) -> bool:
    """An entry among the messages in which nothing is said or done, such as a listing of tools."""
    if not isinstance(value, dict):
        return False
    if "role" not in value:
        return value.get("type") in _BOOKKEEPING
    content = value.get("content") if value["role"] == "tool" else None
    return (
        isinstance(content, list) and bool(content) and all(section(p).get("type") in APPROVAL_PARTS for p in content)
    )


def whole_reply(value: Any) -> list[Any]:
    """The messages in a provider's whole response, which people append to a history as it came."""
    if not isinstance(value, dict) or not value.keys().isdisjoint(("role", "messages", "input", "request")):
        return []
    if value.get("object") == "response" and isinstance(value.get("output"), list):
        return list(value["output"])
    option = first_section(first(value, "choices", "candidates"))
    message = section(first(option, "message", "content"))
    ending = {"finish_reason": first(option, "finish_reason", "finishReason"), "usage": value.get("usage")}
    return [message | ending] if "role" in message else []


def with_role(value: Plain) -> Plain | None:
    """The message as one with a role, or None if it is in none of these dialects."""
    if is_responses_item(value):
        return _from_responses(value)
    if value.get("kind") in ("request", "response") and isinstance(value.get("parts"), list):
        return _from_pydantic_ai(value)
    return _from_langchain(value) if "type" in value else None


def _from_responses(item: Plain) -> Plain:
    kind, call_id = item["type"], first(item, "call_id", "callId", "id")
    if kind == "reasoning":
        said = [section(part).get("text") for part in (*(item.get("summary") or ()), *(item.get("content") or ()))]
        return {"role": "assistant", "content": None, "reasoning": "\n".join(filter(None, said))}
    failed = item.get("status") == "failed" or bool(item.get("error") or item.get("is_error"))
    if kind == "compaction":
        return {"role": "user", "content": None, "mark": "summary"}
    if kind.endswith(("_output", "_result")):
        # The Agents SDK for JavaScript wraps a result in one block.
        output = [item["output"]] if kind.endswith("_result") and section(item, "output") else item.get("output")
        return {"role": "tool", "tool_call_id": call_id, "content": output, "is_error": failed}
    name = item.get("name") or kind.removesuffix("_call")
    parts = [{"type": "tool_call", "id": call_id, "name": name, "arguments": first(item, *_HOSTED_INPUTS)}]
    if kind not in _ANSWERED_APART:
        outcome = first(item, *_HOSTED_OUTPUTS, "status")
        parts.append({"type": "tool_call_response", "id": call_id, "response": outcome, "is_error": failed})
    return {"role": "assistant", "parts": parts}


def _from_pydantic_ai(message: Plain) -> Plain:
    role = "user" if message["kind"] == "request" else "assistant"
    time = message.get("timestamp") or next((section(part).get("timestamp") for part in message["parts"]), None)
    details = {key: message.get(key) for key in ("parts", "usage", "finish_reason", "instructions")}
    return {"role": role, "time": time} | details


def langchain_id(message: Any) -> Any:
    return (section(message, "kwargs") or section(message, "data") or section(message)).get("id")


def _from_langchain(value: Plain) -> Plain | None:
    if value.get("type") == "constructor" and isinstance(value.get("id"), list) and value["id"]:
        kind, fields = str(value["id"][-1]), section(value, "kwargs")
    else:
        kind, fields = str(value.get("type")), section(value, "data") or value
    role = kind.lower().removesuffix("chunk").removesuffix("message")
    if role not in _LANGCHAIN_TYPES or "content" not in fields:
        return None
    raw, about = section(fields, "additional_kwargs"), section(fields, "response_metadata")
    parsed = [*(fields.get("tool_calls") or ()), *(fields.get("invalid_tool_calls") or ())]
    return {
        "role": role,
        "content": fields["content"],
        "name": fields.get("name"),
        "tool_calls": parsed or first(raw, "tool_calls", "function_call"),
        "tool_call_id": fields.get("tool_call_id"),
        "is_error": fields.get("status") == "error",
        "finish_reason": first(about, "finish_reason", "stop_reason"),
        "usage": fields.get("usage_metadata"),
        "model": first(about, "model_name", "model"),
    }
