"""A trace in the making, which both versions of the events add to."""

from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, ToolCall, Trace
from misstep.formats.fields import section

Event = dict[str, Any]


class Run:
    def __init__(self) -> None:
        self.trace = Trace(agent="openhands", open=True, messages=[])
        self.call_ids: dict[str, str | None] = {}
        """By the id of the action's event."""
        self.external_calls: dict[str | None, ToolCall] = {}
        """Those that an outside agent has begun and not ended."""
        self.delegates: list[tuple[str, str | None]] = []
        """The agents that are at work for the main one, each with the id of the call that started it."""
        self._seen: set[str] = set()
        self._response: tuple[object, Message] | None = None

    def is_new(self, event: Event) -> bool:
        if event.get("id") in (None, -1):
            return True
        key = f"{event['id']} {event.get('timestamp')}"
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def add(self, event: Event, message: Message) -> None:
        message.time = read_stamp(event.get("timestamp"))
        self.trace.messages.append(message)
        if self.delegates:
            message.subagent, self._response = self.delegates[-1][0], None
        elif not message.mark and message.role in ("user", "assistant"):
            goes_on = message.role == "user" or any(call.function.name != "finish" for call in message.tool_calls)
            self.trace.open, self.trace.error = goes_on, None
            self._response = None

    def add_call(self, event: Event, message: Message, response_id: object) -> None:
        """Each call of one response is an event of its own."""
        call = message.tool_calls[0]
        self.call_ids[str(event.get("id"))] = call.id
        same = self._response[1] if self._response and response_id and self._response[0] == response_id else None
        if same and all(call.id != made.id for made in same.tool_calls):
            same.tool_calls.append(call)
            self.trace.open = call.function.name != "finish" or bool(self.delegates)
        else:
            self.add(event, message)
            self._response = (response_id, message)

    def finished(self) -> Trace:
        self.trace.open &= not self.trace.error
        return self.trace


def command_output(text: str, about: dict[str, Any]) -> str:
    """With the notes that the model saw around it, and the exit code. A code of -1 means still running."""
    notes = section(about, "metadata")
    code = notes.get("exit_code", about.get("exit_code"))
    output = f"{notes.get('prefix') or ''}{text}{notes.get('suffix') or ''}"
    is_stated = code in (None, -1) or f"exit code {code}" in str(notes.get("suffix"))
    return (output if is_stated else f"{output}\n[Command finished with exit code {code}]").strip("\n")
