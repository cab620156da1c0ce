"""Wind Tunnel run folders: one trace a file, with its score beside it and ledgers at the root."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from glob import escape
from itertools import accumulate
from typing import Any

from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, ToolCall, Trace
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import make_call, result_text
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import Json, as_number, as_outcome, as_text, first, section
from misstep.formats.reader import Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

_LEDGER_KEYS = ("windtunnel_ledger", "windtunnel_event", "windtunnel_experiment")
_AGENT_LAYERS = ("outcome", "trajectory", "constraint")
_TURN_KEYS = ("role", "content", "tool_calls", "tool_call_id", "latency_ms")
_KEPT_OF_RUN = ("variant_id", "quant", "finished_at", "worker_warnings", "observations")
_KEPT_OF_SCENARIO = ("tags", "must_call", "forbidden_calls", "requires_tool_use")
_FILE_NAME = re.compile(r"(.*)(\.json(?:\.\w+)?)", re.DOTALL)
# Perturbations named `tool_...` act on the server, so their effect is in the results.
_REWROTE_HISTORY = re.compile(r"perturbation_applied: (?!tool_)")


class WindTunnelReader(Reader):
    name = "windtunnel"

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and (_is_run(value) or _is_ledger_row(value))

    def read(self, record: Record) -> Iterator[Found]:
        if _is_run(record.value):
            trace = _read_run(record.value)
            _add_score(trace, self._score())
            yield Found(trace, record.line)
        elif not _is_ledger_row(record.value):
            raise InputError("not a Wind Tunnel run: it has no `scenario_id` and `turns`")

    def _score(self) -> Json:
        files, named = self.context.files, _FILE_NAME.fullmatch(self.context.file)
        if not named:
            return {}
        folder, stem = posixpath.split(named[1])
        # Hooks leave notes of their own under the run's name.
        files.used.update(files.under(folder, f"{escape(stem)}.*.json*"))
        saved = files.load(f"{named[1]}.score{named[2]}") or files.load(f"{named[1]}.score.json")
        score = section(saved[0]) if saved else {}
        if saved and not (section(score, "outcome") or section(score, "score", "outcome") or "verdict" in score):
            self.warn(None, "its .score.json holds no verdict or layers, so the run is read without a score")
        return section(score, "score") | score


def _is_run(value: Json) -> bool:
    return "windtunnel_trace" in value or {"scenario_id", "variant_id", "turns"} <= value.keys()


def _is_ledger_row(value: Json) -> bool:
    return any(key in value for key in _LEDGER_KEYS)


def _read_run(run: Json) -> Trace:
    if not isinstance(run.get("turns"), list):
        raise InputError("the run has no list of `turns`")
    warnings = [str(warning) for warning in run.get("worker_warnings") or ()]
    surface = section(run, "surface")
    prompt = "\n\n".join(_instruction(part) for part in surface.get("system_instructions") or ())
    rewritten = any(map(_REWROTE_HISTORY.match, warnings))
    return Trace(
        id=as_text(run.get("run_id")) or "",
        task=as_text(run.get("scenario_id")),
        agent=as_text(run.get("agent_id")),
        model=as_text(run.get("model")),
        sampler=section(run, "sampler"),
        started_at=read_stamp(run.get("started_at")),
        error=next((warning for warning in warnings if warning.startswith("runner_error:")), None),
        gaps=["The test changed the history that the agent saw, and did not save the change."] * rewritten,
        usage=read_usage(run.get("usage")),
        tools=read_tools(surface.get("tool_definitions")),
        metadata={key: run[key] for key in _KEPT_OF_RUN if run.get(key)},
        messages=[Message("system", prompt)] * bool(prompt) + _conversation(run),
    )


def _instruction(part: Any) -> str:
    return as_text(first(part, "content", "text") if isinstance(part, dict) else part) or ""


def _conversation(run: Json) -> list[Message]:
    """A turn holds a whole loop: every call that the agent made, and then its reply."""
    turns = run["turns"]
    said = [read_message({key: turn.get(key) for key in _TURN_KEYS}) for turn in turns]
    if any(message.role == "tool" for messages in said for message in messages):
        return [message for messages in said for message in messages]
    unclaimed = dict(enumerate(run.get("mcp_calls") or ()))
    made = [[(call, _claim(call, unclaimed)) for call in messages[0].tool_calls] for messages in said]
    answers = [number for number, messages in enumerate(said) if messages[0].role == "assistant"]
    ends = list(accumulate(as_number(turns[number].get("latency_ms")) or 0 for number in answers))
    # Some runtimes report no calls at all, and only the server saw them.
    for position, seen in unclaimed.items() if answers else ():
        calls = made[answers[min(bisect_left(ends, _milliseconds_in(run, seen)), len(answers) - 1)]]
        later = (index for index, (_, other) in enumerate(calls) if other is not None and other > position)
        calls.insert(next(later, len(calls)), (make_call(None, seen.get("tool_name"), seen.get("args")), position))
    messages: list[Message] = []
    for turn, (reply, *rest), calls in zip(turns, said, made, strict=True):
        own = iter(turn.get("tool_results") or ())
        for call, place in calls:
            messages.append(Message("assistant", None, tool_calls=[call]))
            if (answer := next(own, None) if place is None else run["mcp_calls"][place]) is not None:
                messages.append(_result(call, answer))
        reply.tool_calls = []
        messages += [reply, *rest]
    return messages


def _claim(call: ToolCall, unclaimed: dict[int, Json]) -> int | None:
    """Take this call's place in the server's log, which has no ids and no server prefix on its names."""
    name, arguments = call.function.name, jsontext.loads_or_none(call.function.arguments)
    named = [place for place, seen in unclaimed.items() if f"_{name}".endswith(_endings(seen))]
    place = next((place for place in named if unclaimed[place].get("args") == arguments), next(iter(named), None))
    if place is not None:
        del unclaimed[place]
    return place


def _endings(seen: Json) -> tuple[str, str]:
    return f"_{seen.get('tool_name')}", f".{seen.get('tool_name')}"


def _milliseconds_in(run: Json, seen: Json) -> float:
    start, moment = read_stamp(run.get("started_at")), as_number(seen.get("timestamp_ms"))
    return moment - datetime.fromisoformat(start).timestamp() * 1000 if start and moment else float("inf")


def _result(call: ToolCall, answer: Any) -> Message:
    value = first(answer, "result", "content") if isinstance(answer, dict) else answer
    wrapper = section(value)
    # A mock server gives the model this text. What lies beside it is the same data in another form.
    if isinstance(text := first(wrapper, "result", "_raw_failure"), str):
        value = text
    return Message(
        "tool",
        result_text(value),
        name=call.function.name,
        tool_call_id=call.id,
        is_error=bool(first(wrapper, "isError", "error")),
        time=read_stamp(section(answer).get("timestamp_ms")),
    )


def _add_score(trace: Trace, score: Json) -> None:
    given = {name: section(score, name) for name in _AGENT_LAYERS}
    given["integrity"] = section(score, "integrity") or section(score, "robustness")
    layers = {name: layer for name, layer in given.items() if isinstance(layer.get("passed"), bool)}
    failed = {name for name, layer in layers.items() if not layer["passed"]}
    scenario, verdict = section(score, "scenario"), score.get("verdict")
    if verdict is None and layers:
        gates = score.get("gate_layers") or scenario.get("gate_layers") or _AGENT_LAYERS
        verdict = "INVALID" if "integrity" in failed else "PASS" if failed.isdisjoint(gates) else "FAIL"
    if str(verdict).upper() == "INVALID":
        why = given["integrity"].get("detail") if "integrity" in failed else None
        trace.invalid = trace.error or as_text(why) or "its verdict is INVALID"
    trace.outcome = as_outcome(verdict)
    trace.scores = {name: float(layer["passed"]) for name, layer in layers.items()}
    trace.expected = scenario.get("target_facts") or None
    kept = {key: scenario.get(key) for key in _KEPT_OF_SCENARIO}
    kept |= {"layers": layers, "failure_cost": score.get("failure_cost")}
    trace.metadata |= {key: value for key, value in kept.items() if value}
