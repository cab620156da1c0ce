"""ElevenLabs agents: a conversation, or the post-call webhook that holds one."""

from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_verdict
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_numbers, as_text, first, is_true, section
from misstep.formats.readers.voice.call import Call, CallReader, kept, snake_case, timed
from misstep.formats.transcripts import role_of

_KEPT = ("call_duration_secs", "cost", "main_language", "transcript_summary", "data_collection_results")
_TOKENS = {"input_tokens": ("input", "input_cache_read", "input_cache_write"), "output_tokens": ("output_total",)}


class ElevenLabsReader(CallReader):
    name = "elevenlabs"

    @staticmethod
    def recognises(value: Any) -> bool:
        call = section(value, "data") or section(value)
        if call.keys().isdisjoint(("conversation_id", "conversationId")):
            return False
        call = snake_case(call)
        turns = call["transcript"] if isinstance(call.get("transcript"), list) else []
        places = (call, call.get("metadata"), *turns[:1])
        return any(snake_case(place).keys() & {"time_in_call_secs", "start_time_unix_secs"} for place in places)

    def read_call(self, call: Call) -> Trace:
        call = snake_case(section(call, "data") or call)
        about, analysis = snake_case(call.get("metadata")), snake_case(call.get("analysis"))
        criteria = section(analysis, "evaluation_criteria_results")
        verdicts = {name: read_verdict(section(criterion).get("result")) for name, criterion in criteria.items()}
        scores = {name: verdict == "pass" for name, verdict in verdicts.items() if verdict}
        messages = self.read_turns(call.get("transcript"))
        failure = section(about, "error").get("reason") or "the call failed"
        return Trace(
            id=as_text(call.get("conversation_id")) or "",
            agent=as_text(first(call, "agent_name", "agent_id")),
            model=next((m.metadata["model"] for m in messages if "model" in m.metadata), None),
            outcome=read_verdict(analysis.get("call_successful")),
            scores=as_numbers(scores | {"call_success_score": analysis.get("call_success_score")}),
            started_at=read_stamp(about.get("start_time_unix_secs")),
            stop_reason=as_text(about.get("termination_reason") or None),
            error=as_text(failure) if call.get("status") == "failed" else None,
            open=call.get("status") in ("initiated", "in-progress"),
            metadata=kept(call) | kept(about, *_KEPT) | kept(analysis, *_KEPT),
            messages=messages,
        )

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        if not (role := role_of(turn.get("role"))):
            self.pass_over(turn.get("role"))
            return []
        calls = [
            make_call(call.get("request_id"), call.get("tool_name"), call.get("params_as_json"))
            for call in map(snake_case, turn.get("tool_calls") or ())
        ]
        models = section(snake_case(turn.get("llm_usage")), "model_usage")
        thoughts = (as_text(section(thought).get("summary")) for thought in turn.get("reasoning") or ())
        said = Message(role, as_text(turn.get("message") or None), tool_calls=calls, usage=_usage(models))
        said.reasoning = "\n".join(filter(None, thoughts)) or None
        said.metadata = kept(turn, "original_message") | ({"model": next(iter(models))} if models else {})
        spoken = timed([said], None, interrupted=turn.get("interrupted")) if said.content or calls else []
        results = [_result(snake_case(result)) for result in turn.get("tool_results") or ()]
        # Results beside the calls that they answer follow them. Other results are what the words rest on.
        return timed(spoken + results if calls else results + spoken, turn.get("time_in_call_secs"))


def _result(result: dict[str, Any]) -> Message:
    return Message(
        "tool",
        as_text(result.get("result_value") or result.get("raw_error_message") or result.get("result")),
        name=as_text(result.get("tool_name")),
        tool_call_id=as_text(result.get("request_id")),
        is_error=is_true(result.get("is_error")),
    )


def _usage(models: dict[str, Any]) -> dict[str, int]:
    used = [snake_case(counts) for counts in models.values()]
    return {
        name: sum(section(counts, kind).get("tokens") or 0 for counts in used for kind in kinds)
        for name, kinds in _TOKENS.items()
        if used
    }
