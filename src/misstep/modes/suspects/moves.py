"""The steps that could be blamed, and the part that each plays in the run."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from misstep.core.finding import Finding
from misstep.facts.calls.call import Call
from misstep.facts.coding.testing import edited_paths
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.turns import spoken
from misstep.facts.view import Facts
from misstep.modes.suspects.particulars import particulars, terms

Part = Literal["work", "lookup", "steering", "talk", "filler"]

_STEERING_TOOLS = ("plan", "delegate", "wait", "ask", "memory")
_ORDER = re.compile(r"\W{0,5}(?:@?\w+[,:] )?(?:please|kindly|(?:can|could|would) you|you|your (?:task|job|goal))\b")
_PLAN = re.compile(r"\bplan\b")
_OPENING = 40
_FEWEST_NEW_PARTICULARS = 2
_FEWEST_WORDS = 5


class Move(NamedTuple):
    step: int
    speaker: str
    reply: Reply
    calls: list[Call]
    part: Part


class Run(NamedTuple):
    """What every cue reads."""

    facts: Facts
    moves: list[Move]
    findings: Sequence[Finding]


class Sign(NamedTuple):
    """A cue seen at a step."""

    step: int
    quote: str = ""
    strength: float = 1.0


def read_moves(facts: Facts) -> list[Move]:
    moves = []
    seen = terms(facts.trace.goal or "")
    canned = _canned_steps(facts)
    for step, (author, message) in enumerate(zip(facts.authors, facts.messages, strict=True)):
        if author == "agent" or (author == "subagent" and message.role == "assistant"):
            reply = facts.replies.get(step) or Reply(step, spoken(message))
            if calls := facts.calls_between(step, step + 1):
                part = _part_of_calls(calls)
            else:
                part = "filler" if step in canned else _part_of_speech(facts, reply, seen)
            moves.append(Move(step, facts.speaker(step), reply, calls, part))
        seen |= terms(facts.text(step))
    # An agent that works alone has nobody's work to relay, so its answer is its own.
    if len({move.speaker for move in moves}) == 1 and moves[-1].part == "talk" and facts.requests:
        moves[-1] = moves[-1]._replace(part="work")
    return moves


def _canned_steps(facts: Facts) -> set[int]:
    """Greetings before any request, notices from whatever runs the code, and stock lines that come round again."""
    asked_at = 0 if facts.trace.goal else min(facts.requests, default=0)
    runners = {facts.messages[step].name for step in facts.steps_by("result")} - {None}
    times = Counter(reply.text for reply in facts.replies.values())
    return {
        step
        for step, reply in facts.replies.items()
        if step < asked_at
        or facts.messages[step].name in runners
        or (times[reply.text] > 1 and not particulars(reply.text))
    }


def _part_of_calls(calls: list[Call]) -> Part:
    if all(call.role.purpose in _STEERING_TOOLS for call in calls):
        return "steering"
    return "lookup" if all(map(_only_looks, calls)) else "work"


def _only_looks(call: Call) -> bool:
    # Most shell commands that edit no file build, run or probe something.
    return call.effect == "read" or (call.script is not None and not call.irreversible and not edited_paths(call))


def _part_of_speech(facts: Facts, reply: Reply, seen: set[str | float]) -> Part:
    opening = reply.sentences[0].plain if reply.sentences else ""
    if _ORDER.match(opening) or _PLAN.search(opening[:_OPENING]):
        return "steering"
    if reply.questions and reply.step + 1 in facts.requests:
        return "talk"
    if len(particulars(reply.text) - seen) >= _FEWEST_NEW_PARTICULARS:
        return "work"
    return "filler" if len(reply.text.split()) < _FEWEST_WORDS else "talk"
