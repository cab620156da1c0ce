"""A last reply that was saved beside the messages that it answers, and not among them."""

from typing import Any

from misstep.core.trace import Message, conversation_digest
from misstep.formats.dialects.payloads import has_messages, is_whole_response, reply_messages

REPLY_KEYS = ("response", "completion", "output")


def reply_beside(envelope: dict[str, Any], messages: list[Message]) -> tuple[str, list[Message]] | None:
    """Its key and its messages."""
    if not messages or messages[-1].role == "assistant":
        return None
    for key in REPLY_KEYS:
        given = envelope.get(key)
        if has_messages(given) or is_whole_response(given):
            reply = reply_messages(given)
            is_repeated = conversation_digest(reply[: len(messages)]) == conversation_digest(messages)
            return key, reply[len(messages) :] if is_repeated else reply
        if isinstance(given, str):
            # It may be the run's answer, which a tool has already given.
            is_new = given.strip() and not (messages[-1].role == "tool" and given == messages[-1].content)
            return (key, [Message("assistant", given)]) if is_new else None
    return None
