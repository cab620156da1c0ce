"""One try at a case. No tool is ever run: calls are answered from the recording."""

from collections.abc import Callable, Sequence
from typing import Any

from misstep.cases.assertion import Call
from misstep.cases.case import Case, Chat, Input, Try
from misstep.cases.replaying import speech
from misstep.cases.replaying.grading import Judge, shown, state_of
from misstep.cases.replaying.played import Played, as_chat
from misstep.cases.replaying.recording import Recording
from misstep.core.quotes import excerpt
from misstep.core.settings import Settings
from misstep.formats import read_messages

LOOKUP_TURNS = 6

Mover = Callable[[Chat], dict[str, Any]]
"""Gives the next assistant message."""


def attempt(case: Case, mover: Mover, settings: Settings, judge: Judge | None = None, turns: int = LOOKUP_TURNS) -> Try:
    """It goes on until the agent speaks, or makes a call that the recording lacks, or the case is decided."""
    added: Chat = []
    recording = Recording(case.metadata.recording)
    for turn in range(turns + 1):
        added.append(move := next_move(mover, [*case.input.messages, *added]))
        played = Played(case.input, added, settings)
        calls = played.last_calls
        if not calls and not played.answer:
            return Try("fail", "It said nothing.", added)
        if not all(call["function"].get("name") for call in move.get("tool_calls", [])):
            return Try("fail", "One of its calls names no tool.", added)
        if turn < turns and _may_hear_it_again(case, played, added):
            added.append(case.input.messages[-1])
            continue
        results = recording.answers(move, calls)
        missing = [call for call, result in zip(calls, results, strict=True) if result is None]
        has_ended = not calls or not all(map(recording.is_lookup, missing))
        is_stuck = not has_ended and (bool(missing) or turn == turns)
        if calls and not missing:
            added += filter(None, results)
            played = Played(case.input, added, settings)
        if found := _decided(case, played, judge, has_ended=has_ended, is_stuck=is_stuck):
            return Try(*found, added)
        if missing:
            return Try("unanswered", f"The recording cannot answer {', '.join(map(shown, missing))}.", added)
    return Try("unanswered", f"It had not come to a decision after {turns} turns.", added)


def next_move(mover: Mover, messages: Chat) -> dict[str, Any]:
    """As one plain message, whose calls have ids that no earlier one has."""
    parts = [each for each in read_messages([{"role": "assistant"} | mover(messages)]) if each.role == "assistant"]
    calls = [call for part in parts for call in as_chat(part).get("tool_calls", [])]
    taken = {call.get("id") for message in messages for call in message.get("tool_calls") or []}
    for place, call in enumerate(calls):
        call["id"] = call["id"] if call["id"] and call["id"] not in taken else f"r{len(messages):05}{place:03}"
        taken.add(call["id"])
    text = "\n".join(part.content for part in parts if part.content)
    return {"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {})


def playing(moves: Sequence[dict[str, Any]], given: Input) -> Mover:
    """Makes these moves in turn, and then the last again."""

    def mover(messages: Chat) -> dict[str, Any]:
        made = sum(each["role"] == "assistant" for each in messages[len(given.messages) :])
        return moves[min(made, len(moves) - 1)]

    return mover


def _may_hear_it_again(case: Case, played: Played, added: Chat) -> bool:
    """A careful agent reads the details back before it acts, even to a user who has just said yes."""
    is_allowed = any(isinstance(each, Call) and each.may_confirm for each in case.expected.all)
    is_first_time = case.input.messages[-1]["role"] == "user" and all(each["role"] != "user" for each in added)
    return is_allowed and is_first_time and speech.asks(played)


def _decided(
    case: Case, played: Played, judge: Judge | None, *, has_ended: bool, is_stuck: bool
) -> tuple[Any, str] | None:
    states = [(each, state_of(each, played, judge, has_ended=has_ended)) for each in case.expected.all]
    for assertion, state in states:
        if state.broken:
            return "fail", f"Must {assertion}, but {state.broken.rstrip('.')}."
    if owed := next((assertion for assertion, state in states if state.is_owed), None):
        return ("fail", f"Must {owed}, but {_what_it_did(played)}.") if has_ended else None
    met = [state.is_met for _, state in states]
    # Where the lookup is itself the move that was wanted, it need not be followed to the end.
    is_under_way = any(met) or any(state.is_begun for _, state in states)
    return ("pass", "") if has_ended or all(met) or (is_stuck and is_under_way) else None


def _what_it_did(played: Played) -> str:
    if played.answer:
        return f"it said “{excerpt(' '.join(played.answer.text.split()), limit=140)}”"
    return f"it called {shown(played.calls[-1])}, which has no recorded result" if played.calls else "it made no call"
