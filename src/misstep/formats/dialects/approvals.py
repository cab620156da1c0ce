"""How a list of messages shows that a call waits for a person's approval."""

from collections.abc import Container, Iterable
from typing import Any

from misstep.core.trace import HELD_FOR_APPROVAL, Message
from misstep.formats.fields import first, section, sections

APPROVAL_PARTS = ("tool-approval-request", "tool-approval-response")
APPROVAL_ITEMS = ("mcp_approval_request", "mcp_approval_response")
ADK_AWAITS_CONFIRMATION = "This tool call requires confirmation"
"""The start of the error that ADK gives in place of a result."""


def awaits_approval(messages: Any) -> bool:
    last = section(messages[-1]) if isinstance(messages, list) and messages else {}
    parts = sections(first(last, "parts", "content"))
    # Pydantic AI answers every call, even the one that ends a run, unless it has deferred it.
    if last.get("kind") == "response":
        return any(part.get("part_kind") == "tool-call" for part in parts)
    asks = (part.get("type") in APPROVAL_PARTS or str(part.get("state")).startswith("approval-") for part in parts)
    return any(asks) or last.get("type") in APPROVAL_ITEMS


def note_held_calls(messages: Iterable[Message], call_ids: Container[str | None]) -> None:
    for message in messages:
        if any(call.id in call_ids for call in message.tool_calls):
            message.metadata = message.metadata | {HELD_FOR_APPROVAL: True}


def held_in(parts: Any) -> list[Any]:
    """The ids of the calls that Vercel's parts say were put to a person."""
    held = [part for part in sections(parts) if "approvalId" in part or "approval" in part]
    return [call_id for part in held if (call_id := (section(part, "toolCall") or part).get("toolCallId"))]
