"""Sessions of Google's Agent Development Kit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_structure
from misstep.formats.continuations import awaits_more
from misstep.formats.dialects.approvals import note_held_calls
from misstep.formats.dialects.parts import from_parts
from misstep.formats.fields import as_text, first, is_true, section
from misstep.formats.reader import NO_PROMPT, Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

Event = dict[str, Any]
# ADK makes these calls itself, to pause a tool until a person has answered.
_PAUSES = ("adk_request_confirmation", "adk_request_credential")
_HELD = ("requested_tool_confirmations", "requestedToolConfirmations", "requested_auth_configs", "requestedAuthConfigs")


class AdkReader(Reader):
    name = "adk"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loose: dict[str | None, list[Record]] = defaultdict(list)

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        if isinstance(events := value.get("events"), list):
            return first(value, "app_name", "appName") is not None or any(map(_is_event, events[:20]))
        return _is_event(value) or ("eval_set_id" in value and "eval_cases" in value)

    def read(self, record: Record) -> Iterator[Found]:
        if "eval_cases" in record.value:
            raise InputError("an ADK eval set holds the calls that are expected, not those of a run")
        if record.value.get("events") == []:
            raise InputError("the session has no events. `list_sessions` leaves them out, so save `get_session`.")
        if _is_event(record.value):
            self._loose[as_text(first(record.value, "session_id", "sessionId"))].append(record)
        else:
            yield Found(_read_session(record.value), record.line)

    def finish(self) -> Iterator[Found]:
        sessions, self._loose = self._loose, defaultdict(list)
        for name, records in sessions.items():
            yield Found(_read_session({"id": name, "events": [record.value for record in records]}), records[0].line)


def _is_event(value: Any) -> bool:
    """An event that the application appends to change the state belongs to no invocation."""
    if "author" not in section(value):
        return False
    has_body = isinstance(value.get("actions"), dict) or "parts" in section(value, "content")
    return (has_body and isinstance(value["author"], str)) or _invocation(value) is not None


def _invocation(event: Event) -> Any:
    return first(event, "invocation_id", "invocationId")


def _read_session(session: dict[str, Any]) -> Trace:
    events, rewound = _without_rewound(session["events"])
    messages = _conversation(events)
    # An event that only changes the state may follow the one that failed.
    last = next((event for event in reversed(events) if _error(event) or _parts(event)), {})
    models = (as_text(first(event, "model_version", "modelVersion")) for event in events)
    kept = {key: session[key] for key in ("user_id", "userId", "state") if session.get(key)}
    return Trace(
        id=as_text(session.get("id")) or "",
        agent=as_text(first(session, "app_name", "appName")),
        model=next(filter(None, models), None),
        error=_error(last),
        open=not _error(last) and awaits_more(messages),
        gaps=[NO_PROMPT] * (bool(messages) and all(message.role != "user" for message in messages)),
        metadata=kept | ({"rewound_messages": rewound} if rewound else {}),
        messages=messages,
    )


def _error(event: Event) -> str | None:
    return as_text(first(event, "error_message", "errorMessage", "error_code", "errorCode"))


def _without_rewound(events: list[Event]) -> tuple[list[Event], int]:
    """The events that still stand, and how many messages do not."""
    kept: list[Event] = []
    rewound = 0
    for event in events:
        target = first(section(event, "actions"), "rewind_before_invocation_id", "rewindBeforeInvocationId")
        if target:
            start = next((at for at, each in enumerate(kept) if _invocation(each) == target), len(kept))
            rewound += len(_conversation(kept[start:]))
            del kept[start:]
        else:
            kept.append(event)
    return kept, rewound


def _conversation(events: list[Event]) -> list[Message]:
    whole = [(is_true(event.get("partial")), _read_event(event)) for event in events]
    made = {call.id for is_partial, read in whole if not is_partial for each in read for call in each.tool_calls}
    answered = {each.tool_call_id for _, read in whole for each in read if each.role == "tool"}
    # A streamed reply is repeated whole by the event that ends it. A call that ran stands even without that.
    streamed = {call.id: each for is_partial, read in whole if is_partial for each in read for call in each.tool_calls}
    unrepeated = {id(message) for call_id, message in streamed.items() if call_id in answered - made}
    messages = [each for is_partial, read in whole for each in read if not is_partial or id(each) in unrepeated]
    note_held_calls(messages, {call_id for event in events for call_id in _held(event)})
    return _with_one_result_each(messages)


def _with_one_result_each(messages: list[Message]) -> list[Message]:
    """A long-running tool answers at once, and the application sends its later news under the same id."""
    due: Counter[str | None] = Counter()
    for message in messages:
        due.update(call.id for call in message.tool_calls if call.id)
        if due[message.tool_call_id]:
            due[message.tool_call_id] -= 1
        elif message.tool_call_id in due:
            message.role, message.mark, message.tool_call_id, message.is_error = "user", "injected", None, False
    return messages


def _held(event: Event) -> list[str]:
    """The calls whose result in this event only says that they are waiting."""
    return [call_id for key in _HELD for call_id in section(event, "actions", key)]


def _summary(event: Event) -> dict[str, Any]:
    return section(first(section(event, "actions", "compaction"), "compacted_content", "compactedContent"))


def _parts(event: Event) -> list[Any]:
    """ADK's database keeps the content as JSON text."""
    parts = (_summary(event) or section(read_structure(event.get("content")))).get("parts") or ()
    return [part for part in parts if part and not _is_pause(section(part), event)]


def _is_pause(part: dict[str, Any], event: Event) -> bool:
    call = section(first(part, "functionCall", "function_call"))
    result = section(first(part, "functionResponse", "function_response"))
    return (call or result).get("name") in _PAUSES or result.get("id") in _held(event)


def _read_event(event: Event) -> list[Message]:
    if not (parts := _parts(event)):
        return []
    messages = from_parts("user" if event.get("author") == "user" else "assistant", parts)
    for message in messages:
        message.time, message.mark = read_stamp(event.get("timestamp")), "summary" if _summary(event) else None
        if message.role == "assistant":
            message.name = as_text(event.get("author"))
            message.usage = read_usage(first(event, "usage_metadata", "usageMetadata"))
            message.finish_reason = as_text(first(event, "finish_reason", "finishReason"))
    return messages
