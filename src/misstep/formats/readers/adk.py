"""Sessions of Google's Agent Development Kit."""

from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.continuations import awaits_more
from misstep.formats.dialects import read_message, read_usage
from misstep.formats.fields import as_text, first, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.record import Record


class AdkReader(Reader):
    name = "adk"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loose: list[Record] = []

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        is_session = isinstance(value.get("events"), list) and first(value, "app_name", "appName") is not None
        return is_session or _is_event(value) or ("eval_set_id" in value and "eval_cases" in value)

    def read(self, record: Record) -> Iterator[Found]:
        if "eval_cases" in record.value:
            raise InputError("an ADK eval set holds the calls that are expected, not those of a run")
        if _is_event(record.value):
            self._loose.append(record)
        else:
            yield Found(_read_session(record.value), record.line)

    def finish(self) -> Iterator[Found]:
        loose, self._loose = self._loose, []
        if loose:
            yield Found(_read_session({"events": [record.value for record in loose]}), loose[0].line)


def _is_event(value: dict[str, Any]) -> bool:
    return "author" in value and first(value, "invocation_id", "invocationId") is not None


def _read_session(session: dict[str, Any]) -> Trace:
    # A streamed reply is repeated whole by the event that ends it.
    events = [event for event in session["events"] if not event.get("partial")]
    messages = [message for event in events for message in _read_event(event)]
    error = as_text(first(events[-1], "error_message", "errorMessage", "error_code", "errorCode")) if events else None
    models = (as_text(first(event, "model_version", "modelVersion")) for event in events)
    return Trace(
        id=as_text(session.get("id")) or "",
        agent=as_text(first(session, "app_name", "appName")),
        model=next(filter(None, models), None),
        error=error,
        open=not error and awaits_more(messages),
        metadata={key: session[key] for key in ("user_id", "userId", "state") if session.get(key)},
        messages=messages,
    )


def _read_event(event: dict[str, Any]) -> list[Message]:
    summary = section(first(section(event, "actions", "compaction"), "compacted_content", "compactedContent"))
    parts = (summary or section(event, "content")).get("parts")
    if not parts:
        return []
    is_user = event.get("author") == "user"
    messages = read_message({"role": "user" if is_user else "model", "parts": parts})
    for message in messages:
        message.time, message.mark = read_stamp(event.get("timestamp")), "summary" if summary else None
        if message.role == "assistant":
            message.name = as_text(event.get("author"))
            message.usage = read_usage(first(event, "usage_metadata", "usageMetadata"))
            message.finish_reason = as_text(first(event, "finish_reason", "finishReason"))
    return messages
