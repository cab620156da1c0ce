"""Coval: simulated and uploaded conversations, in the API's envelopes or a run's export."""

from collections.abc import Iterable
from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.cells import read_structure
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_number, as_numbers, as_text, first, section
from misstep.formats.readers.voice.call import Call, CallReader, kept, timed
from misstep.formats.readers.voice.coval_spans import note_latencies, read_spans
from misstep.formats.readers.voice.coval_tools import uses_in, with_uses
from misstep.formats.transcripts import role_of

_ONE = ("simulated_conversation", "uploaded_conversation", "simulation")
_MANY = ("simulated_conversations", "uploaded_conversations", "simulations")
_KEPT = ("name", "run_id", "status", "persona_id", "test_set_id", "external_conversation_id", "has_audio", "tags")
_FROM_THE_RUN = ("run_id", "agent_id", "persona_id", "test_set_id")
_BESIDE_ONE = ("metrics", "spans", "review_annotations")
_ANSWERS = tuple(f"ground_truth_{kind}_value" for kind in ("string", "float", "set"))
_MOST_CITED = 200
_UNFINISHED = ("PENDING", "IN QUEUE", "IN_QUEUE", "IN PROGRESS", "IN_PROGRESS")


class CovalReader(CallReader):
    name = "coval"

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and any(map(_is_conversation, _conversations(value)[:5]))

    def calls_in(self, value: Call) -> Iterable[Any]:
        run = kept(section(value, "run"), *_FROM_THE_RUN)
        # `misstep pull` keeps these beside the conversation's own envelope.
        run |= {key: value[key] for key in _BESIDE_ONE if key in value and first(value, *_ONE)}
        return [run | call if isinstance(call, dict) else call for call in _conversations(value)]

    def read_call(self, call: Call) -> Trace:
        is_simulated, status = "simulation_id" in call, str(call.get("status")).upper()
        values = _metric_values(call)
        scores = as_numbers(values)
        messages, spans = self.read_turns(call.get("transcript")), read_spans(call.get("spans"))
        note_latencies(messages, spans)
        uses = uses_in(spans)
        messages, gaps = with_uses(messages, uses, spans) if messages else ([], [])
        # An uploaded conversation's status and error are those of its scoring, not of the call.
        about = {
            "metrics": {name: values[name] for name in values if name not in scores},
            "scoring_error": call.get("error"),
            "cited_offsets": _cited_offsets(call),
            "tool_spans": [
                {"name": use.call.function.name, "arguments": use.arguments, "error": use.error} for use in uses
            ],
            "annotations": [
                kept(each, "assignee", "metric_id", *_ANSWERS, "reviewer_notes")
                for each in _objects(call.get("review_annotations"))
            ],
        }
        was_stopped = is_simulated and status in ("FAILED", "CANCELLED")
        return Trace(
            id=as_text(first(call, "simulation_id", "conversation_id")) or "",
            task=as_text(call.get("test_case_id")),
            agent=as_text(call.get("agent_id")),
            scores=scores,
            started_at=read_stamp(first(call, "occurred_at", "create_time")),
            open=is_simulated and status in _UNFINISHED,
            invalid=as_text(call.get("error_message") or f"the simulation is {status}") if was_stopped else None,
            gaps=gaps,
            metadata=kept(call, *_KEPT, "metadata") | kept(about, *about),
            messages=messages,
        )

    def read_turn(self, turn: dict[str, Any]) -> list[Message]:
        role, content = role_of(turn.get("role")) or turn.get("role"), first(turn, "content", "message")
        if (
            role == "tool"
            and not turn.get("tool_call_id")
            and first(turn, "is_tool_call", "tool_call_owner") is not None
        ):
            messages = _tool_entry(turn, content)
        else:
            said = {key: turn.get(key) for key in ("name", "tool_calls", "tool_call_id", "is_error", "timestamp")}
            messages = read_message(said | {"role": role, "content": content})
        start, end = _offset(turn, "start", "first_word_start"), _offset(turn, "end", "last_word_end")
        for message in messages:
            message.metadata |= {"estimated": True} if turn.get("is_estimated") else {}
        return timed(messages, start, end, turn.get("is_interrupted"))


def _conversations(value: Call) -> list[Any]:
    listed = next((value[key] for key in _MANY if isinstance(value.get(key), list)), None)
    return [section(first(value, *_ONE)) or value] if listed is None else listed


def _is_conversation(call: Any) -> bool:
    keys = section(call).keys()
    if "simulation_id" in keys:
        return "messages" not in keys and not keys.isdisjoint(("transcript", "create_time"))
    marks = ("create_time", "occurred_at", "external_conversation_id")
    return "conversation_id" in keys and not keys.isdisjoint(marks) and not keys.isdisjoint(("transcript", "has_audio"))


def _metric_values(call: Call) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for given in (call.get(key) for key in ("metric_outputs", "metrics", "metric_values")):
        if isinstance(given, list):
            given = {str(first(m, "metric_name", "metric_id")): m.get("value") for m in map(section, given) if m}
        values |= {name: value for name, value in section(given).items() if value is not None}
    return values


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _cited_offsets(call: Call) -> list[dict[str, Any]]:
    """Where each metric places its evidence. They are said to be seconds, and may be message positions."""
    return [
        {"metric": first(metric, "metric_name", "metric_id"), "start": start, "end": as_number(part.get("end_offset"))}
        for metric in _objects(first(call, "metrics", "metric_outputs"))
        for part in _objects(metric.get("subvalues_by_timestamp"))[:_MOST_CITED]
        if (start := as_number(part.get("start_offset"))) is not None
    ]


def _offset(turn: dict[str, Any], edge: str, other_name: str) -> float | None:
    seconds = as_number(first(turn, f"{edge}_time", f"{edge}_timestamp", other_name))
    milliseconds = as_number(turn.get(f"{edge}_offset"))
    return milliseconds / 1000 if seconds is None and milliseconds is not None else seconds


def _tool_entry(turn: dict[str, Any], content: Any) -> list[Message]:
    """One entry holds a call and its result. The simulated caller's calls and the set-up are not the agent's doing."""
    name = as_text(turn.get("name"))
    if turn.get("is_tool_call") is False or role_of(turn.get("tool_call_owner")) == "user":
        return [Message("user", as_text(content), name=name, mark="injected")]
    entry = section(read_structure(content))
    arguments, result = first(entry, "arguments", "args", "parameters"), first(entry, "result", "output", "response")
    if arguments is None and result is None:
        result = content
    name = name or as_text(first(entry, "name", "function", "tool"))
    call = Message("assistant", None, tool_calls=[make_call(None, name, arguments)])
    return [call] if result is None else [call, Message("tool", as_text(result), name=name)]
