"""Whether a log that is written as the agent works stops in the middle of a turn."""

import re

from misstep.core.trace import Message

_ANNOUNCES_MORE = re.compile(
    r"(?::|\b(?:let me(?! know)|let's|i.ll|i will|i.m going to)\b[^\n]{0,200})\Z", re.IGNORECASE
)


def stops_mid_turn(messages: list[Message]) -> bool:
    last = next((message for message in reversed(messages) if not message.mark and message.role != "system"), None)
    if last is None or last.role != "assistant" or last.tool_calls or last.finish_reason == "tool_use":
        return True
    # Thinking is logged before the text, and text before the calls. Many versions never say that a response has ended.
    if not last.content:
        return bool(last.reasoning) or not last.finish_reason
    return not last.finish_reason and bool(_ANNOUNCES_MORE.search(last.content.rstrip()[-300:]))
