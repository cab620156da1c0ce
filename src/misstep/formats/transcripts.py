"""Conversations written out for people to read, as "User: ..." and "Agent: ..." lines."""

import re

from misstep.core.trace import Message, Role
from misstep.formats.dialects.messages import ROLES

# In a list of messages these would be agents' names. In a transcript or a table they say which side speaks.
_SPEAKERS: dict[str, Role] = {
    **ROLES,
    **dict.fromkeys("client visitor guest persona patient contact enduser inbound incoming".split(), "user"),
    "end user": "user",
    **dict.fromkeys("chatbot gpt llm support operator outbound outgoing".split(), "assistant"),
    **dict.fromkeys(("ai agent", "ai assistant", "virtual agent"), "assistant"),
    **dict.fromkeys(("tool call", "tool calls", "tool use", "function call"), "assistant"),
    **dict.fromkeys(("tool result", "tool response", "tool output", "tool call result", "observation"), "tool"),
    **dict.fromkeys(("function result", "function response", "function call output"), "tool"),
}
_CLOCK = r"[\[(]?\d[\d:./ TZ-]{2,28}(?:[ap]m)?[\])]?"
_LABEL = rf"(?:{_CLOCK} ?)?\**(?P<speaker>{'|'.join(_SPEAKERS)})(?: ?\([^()\n]{{1,40}}\)| {_CLOCK})?\**:\**"
_DECORATION = r"(?:[ \t>-]|<\w+>|\x1b\[[\d;]*m){0,8}"
_AT_LINE_START = re.compile(rf"^{_DECORATION}{_LABEL}", re.IGNORECASE | re.MULTILINE)
_WITHIN_LINE = re.compile(rf"(?:^|(?<=[.?!] )| [/|] |\\n){_LABEL}", re.IGNORECASE)


def role_of(speaker: object) -> Role | None:
    return _SPEAKERS.get(re.sub(r"[\s_-]+", " ", str(speaker)).strip(" .:").lower())


def read_transcript(text: str) -> list[Message]:
    """A line with no speaker continues the turn above it. Text with no speakers at all gives no messages."""
    labels = list((_AT_LINE_START if "\n" in text.strip() else _WITHIN_LINE).finditer(text))
    if not labels:
        return []
    preamble = text[: labels[0].start()].strip()
    messages = [Message("system", preamble)] if preamble else []
    for label, end in zip(labels, [*(later.start() for later in labels[1:]), len(text)], strict=True):
        messages.append(Message(role_of(label["speaker"]) or "assistant", text[label.end() : end].strip()))
    return messages
