"""Tell what a person typed from what Claude Code sent in the user's name."""

import re

from misstep.core.trace import Message

_TAGS = (
    "system-reminder|local-command-[a-z]+|ide_[a-z_]+|bash-(?:input|stdout|stderr)|task-notification"
    "|user-prompt-submit-hook|user-memory-input"
)
_OPENING_TAG = re.compile(rf"\s*<({_TAGS})>")
_NOTICES = ("[Request interrupted by user", "Caveat: The messages below were generated", "Stop hook feedback:")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<]*)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"\A(?>.*?<command-args>)(.*)</command-args>", re.DOTALL)


def split_prompt(text: str) -> list[Message]:
    if text.startswith(_NOTICES):
        return [Message("user", text, mark="injected")]
    if text.lstrip().startswith("<command-") and (name := _COMMAND_NAME.search(text)):
        arguments = _COMMAND_ARGUMENTS.search(text)
        typed = f"/{name[1]} {arguments[1] if arguments else ''}".strip()
        return [Message("user", typed, mark="injected", metadata={"slash_command": name[1]})]
    start = 0
    while (tag := _OPENING_TAG.match(text, start)) and (end := text.find(f"</{tag[1]}>", start)) >= 0:
        start = end + len(f"</{tag[1]}>")
    typed, opener, reminder = text[start:].partition("<system-reminder>")
    if not reminder.rstrip().endswith("</system-reminder>"):
        typed, opener, reminder = text[start:], "", ""
    pieces = [
        Message("user", text[:start].strip(), mark="injected"),
        Message("user", typed.strip()),
        Message("user", opener + reminder, mark="injected"),
    ]
    return [piece for piece in pieces if piece.content]


def mark_answered_commands(messages: list[Message]) -> None:
    """A slash command is a request only if the model answered it. Others, such as /model, run locally."""
    command = None
    for message in messages:
        if "slash_command" in message.metadata:
            command = message
        elif command and message.role == "assistant":
            command.mark = None
        elif not message.mark or (message.content or "").startswith("<local-command-std"):
            command = None
