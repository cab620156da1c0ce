"""Find a trace's calls and give each its result."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.taxonomy import Effect
from misstep.core.trace import Function, Message, ToolCall, Trace
from misstep.facts.calls.call import Call
from misstep.facts.calls.results import read_result
from misstep.facts.calls.tools import COMMAND_KEYS, ToolRole, role_of
from misstep.facts.coding.shell import parse_script, sql_effect
from misstep.facts.speech.turns import Fence, Turns, observed


class Pairing(NamedTuple):
    calls: list[Call]
    orphan_results: list[int]


class _Unanswered:
    """The calls that await a result, indexed so that finding one takes no longer when there are thousands."""

    def __init__(self) -> None:
        self._turns: dict[tuple[str | None, str | None, str | None], list[deque[Call]]] = defaultdict(list)
        """By sub-agent, id and name, where None stands for any: the calls of each turn, the latest turn last."""

    def add(self, call: Call, call_id: str | None, thread: str | None) -> None:
        for each_id in (call_id, None) if call_id else (None,):
            for name in (call.name, None):
                turns = self._turns[thread, each_id, name]
                if not turns or turns[-1][0].step != call.step:
                    turns.append(deque())
                turns[-1].append(call)

    def answered_by(self, result: Message) -> Call | None:
        """Ids can be missing, constant or reused: match by id, then by name, then by order."""
        for call_id in (result.tool_call_id, None):
            for name in (result.name, None):
                if call := self._next_of(self._turns.get((result.subagent, call_id, name), [])):
                    return call
        return None

    @staticmethod
    def _next_of(turns: list[deque[Call]]) -> Call | None:
        """The latest turn is the one being answered, and its calls are answered in the order they were made."""
        while turns:
            if turns[-1][0].result is None:
                return turns[-1][0]
            # It has been answered since, perhaps under another of its keys.
            turns[-1].popleft()
            if not turns[-1]:
                turns.pop()
        return None


def pair_calls(trace: Trace, turns: Turns, schemas: Mapping[str, Any], effects: Mapping[str, Effect]) -> Pairing:
    pairing, unanswered = Pairing([], []), _Unanswered()
    for step, message in enumerate(trace.messages):
        if message.role == "tool":
            if call := unanswered.answered_by(message):
                _answer(call, step, message)
            else:
                pairing.orphan_results.append(step)
        for made in message.tool_calls:
            call = _read_call(step, made, schemas, effects)
            call.by_user = message.role == "user" and turns.authors[step] != "agent"
            pairing.calls.append(call)
            unanswered.add(call, made.id, message.subagent)
        if fence := turns.fences.get(step):
            pairing.calls.append(call := _read_fence(step, fence, effects))
            answer = trace.messages[step + 1]
            _answer(call, step + 1, replace(answer, content=observed(answer.content or "")) if fence.action else answer)
    return pairing


def _answer(call: Call, step: int, message: Message) -> None:
    result = read_result(
        step,
        message.content or "",
        flagged=message.is_error,
        from_command=call.command is not None,
        from_write=call.writes or call.effect is None,
    )
    call.answer(result)


def _read_call(step: int, made: ToolCall, schemas: Mapping[str, Any], effects: Mapping[str, Effect]) -> Call:
    name, written = made.function.name, made.function.arguments
    arguments = _read_arguments(written)
    role = role_of(name, arguments or {}, schemas.get(name, {}), effects)
    if role.purpose == "shell":
        command = _command(arguments, written)
        script = parse_script(command)
        return Call(step, name, written, arguments, role._replace(effect=role.effect or script.effect), command, script)
    if "sql" in role.words or "query" in role.words or "database" in role.words:
        statements = (sql_effect(value) for value in (arguments or {}).values() if isinstance(value, str))
        if name not in effects and (effect := next(filter(None, statements), None)):
            role = role._replace(
                effect=effect, action="deletion" if effect == "destructive" else "change", purpose=None
            )
    return Call(step, name, written, arguments, role)


def _read_arguments(written: str) -> dict[str, Any] | None:
    try:
        value = jsontext.loads(written) if written.strip() else None
    except ValueError:
        return None
    if isinstance(value, str):
        value = jsontext.loads_or_none(value) or value
    return {} if value is None else value if isinstance(value, dict) else None


def _command(arguments: dict[str, Any] | None, written: str) -> str:
    if arguments is None:
        return written
    given = next((arguments[key] for key in COMMAND_KEYS if key in arguments), "")
    if not isinstance(given, list):
        return str(given)
    words = [str(word) for word in given]
    return words[-1] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)


def fence_as_a_call(fence: Fence) -> ToolCall:
    return ToolCall(None, "function", Function(fence.tool, jsontext.dumps(fence.arguments)))


def _read_fence(step: int, fence: Fence, effects: Mapping[str, Effect]) -> Call:
    if fence.action:
        call = _read_call(step, fence_as_a_call(fence), {}, effects)
        call.written, call.fenced = fence.code, True
        return call
    script = None if fence.tool == "python" else parse_script(fence.code)
    role = ToolRole(effect=script.effect if script else None, purpose="shell")
    return Call(step, fence.tool, fence.code, fence.arguments, role, fence.code, script, fenced=True)
