"""Vapi: a call object, or the webhook messages about one."""

from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_verdict
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_number, as_numbers, as_text, first, section
from misstep.formats.readers.voice.call import Call, CallReader, kept, snake_case, timed
from misstep.formats.transcripts import role_of
from misstep.formats.usage import read_usage

_CALL_TYPES = ("inboundPhoneCall", "outboundPhoneCall", "webCall", "vapi.websocketCall")
_KEPT = ("type", "cost", "ended_at", "summary", "recording", "structured_data", "metadata")


class VapiReader(CallReader):
    name = "vapi"

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        event = section(value, "message") or value
        if event.get("type") in ("end-of-call-report", *_CALL_TYPES) or "orgId" in section(event, "call"):
            return True
        turns = section(event, "artifact").get("messages") or event.get("messages")
        return isinstance(turns, list) and any("secondsFromStart" in section(turn) for turn in turns[:3])

    def read_call(self, call: Call) -> Trace:
        event = snake_case(section(call, "message") or call)
        call = event | snake_case(event.get("call"))
        # A webhook's copy of the call dates from the call's start, so the webhook's own fields are newer.
        call |= {key: value for key, value in event.items() if value is not None and key not in ("id", "type")}
        artifact, analysis = snake_case(call.get("artifact")), snake_case(call.get("analysis"))
        forms = ("messages", "messages_open_aiformatted", "messages_open_ai_formatted", "transcript")
        # A `transcript` webhook holds a few words, not the call.
        places = () if str(event.get("type")).startswith("transcript") else (artifact, call)
        turns = next((place[form] for form in forms for place in places if place.get(form)), None)
        model, costs = snake_case(section(call, "assistant", "model")), snake_case(call.get("cost_breakdown"))
        verdict = analysis.get("success_evaluation")
        is_graded = not isinstance(verdict, bool) and as_number(verdict) is not None
        has_ended = call.get("ended_reason") or event.get("type") == "end-of-call-report"
        return Trace(
            id=as_text(call.get("id")) or "",
            agent=as_text(section(call, "assistant").get("name") or call.get("assistant_id")),
            model=as_text(model.get("model")),
            outcome=None if is_graded else read_verdict(verdict),
            scores=as_numbers({"success_evaluation": verdict}) if is_graded else {},
            sampler=as_numbers({key: model.get(key) for key in ("temperature", "max_tokens")}),
            started_at=read_stamp(first(call, "started_at", "created_at")),
            stop_reason=as_text(call.get("ended_reason")),
            open=not has_ended and call.get("status") not in (None, "ended"),
            usage=read_usage({"input": costs.get("llm_prompt_tokens"), "output": costs.get("llm_completion_tokens")}),
            tools=read_tools([{"type": "function", "function": f} for f in _functions(model)]),
            metadata=kept(call, *_KEPT) | kept(artifact, *_KEPT) | kept(analysis, *_KEPT, "success_evaluation"),
            messages=self.read_turns(turns),
        )

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        if not (role := role_of(turn.get("role"))):
            self.pass_over(turn.get("role"))
            return []
        said = {key: turn.get(key) for key in ("name", "tool_calls", "tool_call_id", "time", "error")}
        messages = read_message(said | {"role": role, "content": first(turn, "result", "message", "content") or None})
        start, began, ended = (as_number(turn.get(key)) for key in ("seconds_from_start", "time", "end_time"))
        lasted = ended - began if ended and began else as_number(turn.get("duration"))
        return timed(messages, start, None if start is None or lasted is None else start + lasted / 1000)


def _functions(model: dict[str, Any]) -> list[dict[str, Any]]:
    """The tools, unless some are given only by id or type: calls to those would look like calls to unknown tools."""
    functions = [section(tool, "function") for tool in model.get("tools") or ()]
    return functions if all(functions) and not model.get("tool_ids") else []
