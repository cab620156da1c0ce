"""Retell: a call or a chat, or a webhook event that holds one."""

from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_verdict
from misstep.formats.dialects.parts import make_call, result_text
from misstep.formats.fields import as_text, first, section
from misstep.formats.readers.voice.call import Call, CallReader, kept, timed
from misstep.formats.transcripts import role_of

_FULLEST_FIRST = (
    "transcript_with_tool_calls",
    "message_with_tool_calls",
    "scrubbed_transcript_with_tool_calls",
    "transcript_object",
    "transcript",
)
_KEPT = ("call_type", "agent_version", "duration_ms", "metadata", "call_summary", "chat_summary", "user_sentiment")


class RetellReader(CallReader):
    name = "retell"

    @staticmethod
    def recognises(value: Any) -> bool:
        call = _unwrapped(value)
        if "call_id" in call and not call.keys().isdisjoint(("transcript_object", "transcript_with_tool_calls")):
            return True
        return any({f"{kind}_id", f"{kind}_status", "agent_id"} <= call.keys() for kind in ("call", "chat"))

    def read_call(self, call: Call) -> Trace:
        call = _unwrapped(call)
        analysis = section(call, "call_analysis") or section(call, "chat_analysis")
        form = next((form for form in _FULLEST_FIRST if call.get(form)), "transcript")
        status = first(call, "call_status", "chat_status")
        return Trace(
            id=as_text(first(call, "call_id", "chat_id")) or "",
            agent=as_text(first(call, "agent_name", "agent_id")),
            outcome=read_verdict(first(analysis, "call_successful", "chat_successful")),
            started_at=read_stamp(call.get("start_timestamp")),
            stop_reason=as_text(call.get("disconnection_reason") or (status if status == "error" else None)),
            open=status in ("registered", "ongoing"),
            gaps=[] if "tool_calls" in form else ["The export has the words of the call but not its tool calls."],
            metadata=kept(call, *_KEPT) | kept(analysis, *_KEPT, "custom_analysis_data"),
            messages=self.read_turns(call.get("pre_session_transcript_with_tool_calls"))
            + self.read_turns(call.get(form)),
        )

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        kind, words = str(turn.get("role")).lower(), turn.get("words") or [{}]
        if kind in ("node_transition", "state_transition"):
            return []
        if not (message := _message(kind, turn)):
            self.pass_over(kind)
            return []
        message.time = read_stamp(turn.get("created_timestamp"))
        return timed([message], section(words[0]).get("start", turn.get("time_sec")), section(words[-1]).get("end"))


def _unwrapped(value: Any) -> Call:
    return section(value, "call") or section(value, "chat") or section(value)


def _message(kind: str, turn: dict[str, Any]) -> Message | None:
    text, call_id = result_text(turn.get("content")), as_text(turn.get("tool_call_id"))
    match kind:
        case "tool_call_invocation":
            return Message("assistant", None, tool_calls=[make_call(call_id, turn.get("name"), turn.get("arguments"))])
        case "tool_call_result":
            return Message("tool", text, tool_call_id=call_id, is_error=turn.get("successful") is False)
        case "dtmf":
            return Message("user", as_text(turn.get("digit")), metadata={"keypad": True})
        case "injected":
            return Message("user", text, mark="injected")
        case "sms" | "transfer_target":
            return Message("user", text, name=kind)
    return Message(role, text) if (role := role_of(kind)) else None
