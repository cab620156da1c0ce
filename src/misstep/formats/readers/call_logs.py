"""Logs of single model calls: request bodies, responses, or both. Each request repeats the history."""

from collections.abc import Iterator
from typing import Any

from misstep.core.trace import Message, Trace, conversation_digest
from misstep.formats.dialects import is_message, read_message
from misstep.formats.fields import as_text, first, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.chat import read_trace
from misstep.formats.record import Record

_REQUEST_KEYS = frozenset(
    (
        "messages model system tools functions tool_choice function_call parallel_tool_calls temperature top_p top_k "
        "seed max_tokens max_completion_tokens stream stream_options stop stop_sequences response_format thinking "
        "user n reasoning_effort store frequency_penalty presence_penalty timestamp"
    ).split()
)
_CONVERSATIONS_AT_ONCE = 1000


class CallLogReader(Reader):
    name = "call-log"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._growing: dict[tuple[str, int], Found] = {}
        self._copies: dict[str, set[int]] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        return "messages" in section(value, "request") or _reply(value) is not None or _is_request_body(value)

    def read(self, record: Record) -> Iterator[Found]:
        value = record.value
        envelope = {key: item for key, item in value.items() if key not in ("request", "response", "choices", "usage")}
        envelope = {"messages": []} | envelope | section(value, "request")
        # These ids name one call, and the trace is the whole conversation.
        call_id = envelope.pop("id", None)
        trace = read_trace(envelope, lambda message: self.warn(record.line, message))
        asked = len(trace.messages)
        if (reply := _reply(value)) is not None:
            trace.messages += read_message(reply)
            trace.model = trace.model or as_text(section(value, "response").get("model"))
        if call_id is not None:
            trace.metadata["call_id"] = call_id
        trace.open = trace.open or (not trace.error and _awaits_more(trace.messages))
        yield from self._absorb(Found(trace, record.line), asked)

    def finish(self) -> Iterator[Found]:
        yield from sorted(self._growing.values(), key=lambda found: found.line)

    def _absorb(self, found: Found, asked: int) -> Iterator[Found]:
        """Hold a call back until it is clear that no later one continues it."""
        messages = found.trace.messages
        for length in range(min(asked, len(messages) - 1), 0, -1):
            # An earlier call ended just before one of the model's turns, or with it.
            if "assistant" not in (messages[length].role, messages[length - 1].role):
                continue
            if earlier := self._take(conversation_digest(messages[:length])):
                _continue(earlier.trace, found.trace)
                found = Found(found.trace, earlier.line)
                break
        key = conversation_digest(messages)
        copies = self._copies.setdefault(key, set())
        copies.add(copy := max(copies, default=0) + 1)
        self._growing[key, copy] = found
        if len(self._growing) > _CONVERSATIONS_AT_ONCE and (oldest := self._take(next(iter(self._growing))[0])):
            yield oldest

    def _take(self, key: str) -> Found | None:
        if key not in self._copies:
            return None
        copies = self._copies[key]
        copies.remove(copy := min(copies))
        if not copies:
            del self._copies[key]
        return self._growing.pop((key, copy))


def _continue(earlier: Trace, later: Trace) -> None:
    # Only the call that produced a message knows its tokens and why it stopped.
    later.messages[: len(earlier.messages)] = earlier.messages
    later.started_at = earlier.started_at or later.started_at


def _is_request_body(value: dict[str, Any]) -> bool:
    messages = value.get("messages")
    if "model" not in value or not isinstance(messages, list) or not messages or not value.keys() <= _REQUEST_KEYS:
        return False
    return is_message(messages[-1]) and str(messages[-1]["role"]).lower() in ("user", "tool", "function")


def _reply(value: dict[str, Any]) -> dict[str, Any] | None:
    response = section(value, "response") or value
    choices = first(response, "choices")
    if isinstance(choices, list) and choices and is_message(message := section(choices[0], "message")):
        return message | {"finish_reason": choices[0].get("finish_reason"), "usage": response.get("usage")}
    return response if response is not value and is_message(response) else None


def _awaits_more(messages: list[Message]) -> bool:
    return bool(messages) and (messages[-1].role != "assistant" or bool(messages[-1].tool_calls))
