"""Find a trace's calls and give each its result."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any, NamedTuple

from misstep.core import jsontext
from misstep.core.taxonomy import Effect
from misstep.core.trace import Message, ToolCall, Trace
from misstep.facts.call import Call
from misstep.facts.results import read_result
from misstep.facts.shell import parse_script, sql_effect
from misstep.facts.tools import COMMAND_KEYS, ToolRole, role_of
from misstep.facts.turns import Fence, Turns

# Calls that were never answered must not make every later lookup slower.
_OPEN_CALLS_CONSIDERED = 200


class Pairing(NamedTuple):
    calls: list[Call]
    orphan_results: list[int]


class _Open(NamedTuple):
    id: str | None
    thread: str | None
    call: Call


def pair_calls(trace: Trace, turns: Turns, schemas: Mapping[str, Any], effects: Mapping[str, Effect]) -> Pairing:
    pairing = Pairing([], [])
    unanswered: list[_Open] = []
    for step, message in enumerate(trace.messages):
        if message.role == "tool":
            if call := _claim(unanswered, message):
                _answer(call, step, message)
            else:
                pairing.orphan_results.append(step)
        for made in message.tool_calls:
            call = _read_call(step, made, schemas, effects)
            call.by_user = message.role == "user" and turns.authors[step] != "agent"
            pairing.calls.append(call)
            unanswered.append(_Open(made.id, message.subagent, call))
        if len(unanswered) > _OPEN_CALLS_CONSIDERED and message.role != "tool":
            del unanswered[: -max(_OPEN_CALLS_CONSIDERED, len(message.tool_calls))]
        if fence := turns.fences.get(step):
            pairing.calls.append(call := _read_fence(step, fence))
            _answer(call, step + 1, trace.messages[step + 1])
    return pairing


def _claim(unanswered: list[_Open], result: Message) -> Call | None:
    """Ids can be missing, constant or reused: match by id, then by name, then by order."""
    if not unanswered:
        return None
    # Nearly always it answers the first open call of the latest turn.
    place = bisect_left(unanswered, unanswered[-1].call.step, key=lambda entry: entry.call.step)
    call_id, thread, call = unanswered[place]
    if thread == result.subagent and result.tool_call_id in (None, call_id) and result.name in (None, call.name):
        return unanswered.pop(place).call
    candidates = [entry for entry in unanswered if entry.thread == result.subagent]
    by_id = [entry for entry in candidates if entry.id and entry.id == result.tool_call_id]
    by_name = [entry for entry in by_id or candidates if entry.call.name == result.name]
    candidates = by_name or by_id or candidates
    if not candidates:
        return None
    # The latest turn is the one being answered, and its calls are answered in the order they were made.
    chosen = next(entry for entry in candidates if entry.call.step == candidates[-1].call.step)
    unanswered.remove(chosen)
    return chosen.call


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


def _read_fence(step: int, fence: Fence) -> Call:
    is_python = fence.language.startswith("py")
    script = None if is_python else parse_script(fence.code)
    role = ToolRole(effect=script.effect if script else None, purpose="shell")
    name = "python" if is_python else "bash"
    return Call(step, name, fence.code, {"command": fence.code}, role, fence.code, script, fenced=True)
