"""LiveKit Agents: a session's history, or the session report that holds it."""

from datetime import datetime
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.continuations import awaits_more
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_number, as_text, first, is_true, section
from misstep.formats.readers.voice.call import Call, CallReader, kept, snake_case, timed
from misstep.formats.transcripts import role_of
from misstep.formats.usage import read_usage, total_usage

_KEPT = ("room", "room_id", "audio_recording_path", "duration_ms", "sdk_version", "tags")


class LiveKitReader(CallReader):
    name = "livekit"
    keeps_silent_calls = True

    @staticmethod
    def recognises(value: Any) -> bool:
        items = _history(value)
        return _is_report(value) or (isinstance(items, list) and any(map(_is_own_message, items)))

    def read_call(self, call: Call) -> Trace:
        if _history(call) is None and call.get("events") is None:
            raise InputError("the report has neither `chat_history` nor `events`. Include one in `to_dict()`.")
        messages, call = self.read_turns(_history(call) or _items_in_events(call)), snake_case(call)
        closing = section(next((e for e in call.get("events") or () if section(e).get("type") == "close"), None))
        moments = [message.metadata.get("start") or message.time for message in messages]
        began = read_stamp(call.get("audio_recording_started_at")) or min(
            filter(None, map(read_stamp, moments)), default=None
        )
        if began:
            _count_from(began, messages)
        used = [snake_case(use) for use in call.get("usage") or () if section(use).get("type") == "llm_usage"]
        awaits_reply = awaits_more(messages)
        is_unanswered = awaits_reply or not messages
        errors = [
            section(event, "error") for event in call.get("events") or () if section(event).get("type") == "error"
        ]
        fatal = next((error for error in errors if error.get("recoverable") is False and is_unanswered), None)
        return Trace(
            id=as_text(call.get("job_id")) or "",
            agent=as_text(call.get("agent_name") or None),
            model=as_text(used[0].get("model")) if used else None,
            started_at=began,
            stop_reason=as_text(closing.get("reason") or call.get("close_reason") or None),
            error=as_text(closing.get("error") or None)
            or (f"infrastructure error: {fatal.get('type')}" if fatal else None),
            # A report is made when the session ends, but the history can be saved at any time.
            open="job_id" not in call and awaits_reply,
            usage=total_usage(map(read_usage, used)),
            metadata=kept(call, *_KEPT),
            messages=messages,
        )

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        call_id, name = as_text(turn.get("call_id")), as_text(turn.get("name") or None)
        match turn.get("type"):
            case "message":
                message = Message(role_of(turn.get("role")) or "assistant", _text(turn.get("content")))
                message.mark = "summary" if section(turn, "extra").get("is_summary") else None
            case "function_call":
                arguments = first(turn, "arguments", "args")
                message = Message("assistant", None, tool_calls=[make_call(call_id, name, arguments)])
            case "function_call_output":
                message = Message("tool", as_text(turn.get("output")), name=name, tool_call_id=call_id)
                message.is_error = is_true(turn.get("is_error"))
            case "agent_config_update" if turn.get("instructions"):
                message = Message("system", as_text(turn["instructions"]))
            case "agent_config_update" | "agent_handoff":
                return []
            case unknown:
                self.pass_over(unknown)
                return []
        message.time, spoke = read_stamp(turn.get("created_at")), snake_case(turn.get("metrics"))
        if (latency := as_number(spoke.get("e2e_latency"))) is not None:
            message.metadata["latency"] = round(latency, 3)
        return timed(
            [message], spoke.get("started_speaking_at"), spoke.get("stopped_speaking_at"), turn.get("interrupted")
        )


def _is_report(value: Any) -> bool:
    keys = section(value).keys()
    is_named = keys >= {"job_id", "room"} or keys >= {"job_id", "room_id"} or keys >= {"jobId", "roomId"}
    return is_named and not keys.isdisjoint(("events", "options", "chat_history", "chatHistory"))


def _items_in_events(report: Call) -> list[dict[str, Any]]:
    """Each item of the history was announced by an event, though not always in the order in which it was made."""
    items: list[Any] = []
    for event in map(snake_case, report.get("events") or ()):
        if event.get("type") == "conversation_item_added":
            items.append(event.get("item"))
        elif event.get("type") == "function_tools_executed":
            items += [*(event.get("function_calls") or ()), *(event.get("function_call_outputs") or ())]
    found = [snake_case(item) for item in items if item]
    times = [as_number(item.get("created_at")) for item in found]
    return found if None in times else sorted(found, key=lambda item: float(item["created_at"]))


def _history(value: Any) -> Any:
    return (section(value, "chat_history") or section(value, "chatHistory") or section(value)).get("items")


def _is_own_message(item: Any) -> bool:
    """Items of the Responses API look much the same, but their content is never a list of plain strings."""
    content = section(item).get("content")
    is_listed = isinstance(content, list) and any(isinstance(part, str) for part in content)
    return section(item).get("type") == "message" and (is_listed or "interrupted" in item)


def _text(content: Any) -> str | None:
    parts = content if isinstance(content, list) else [content]
    texts = (first(part, "transcript", "text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(as_text(text) or "" for text in texts if text) or None


def _count_from(began: str, messages: list[Message]) -> None:
    """LiveKit gives the time of day where the other platforms give seconds into the call."""
    for message in messages:
        moments = {"start": message.metadata.pop("start", message.time), "end": message.metadata.pop("end", None)}
        for key, moment in moments.items():
            if time := read_stamp(moment):
                message.metadata[key] = (datetime.fromisoformat(time) - datetime.fromisoformat(began)).total_seconds()
