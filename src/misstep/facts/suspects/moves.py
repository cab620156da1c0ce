"""The steps that could be blamed, and the part that each plays in the run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from misstep.core.finding import Finding
from misstep.facts.call import Call
from misstep.facts.speech import Reply
from misstep.facts.turns import spoken
from misstep.facts.view import Facts
from misstep.facts.words import stems

Part = Literal["work", "lookup", "steering", "talk"]

_STEERING_TOOLS = ("plan", "delegate", "wait", "ask", "memory")
_ORDER = re.compile(r"\W{0,5}(?:@?\w+[,:] )?(?:please|kindly|(?:can|could|would) you|you|your (?:task|job|goal))\b")
_PLAN = re.compile(r"\bplan\b")
_OPENING = 40
_FEWEST_NEW_WORDS = 8
_LEAST_NEW_SHARE = 0.25


@dataclass(eq=False)
class Move:
    step: int
    speaker: str
    reply: Reply
    calls: list[Call]
    words: set[str]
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
    seen = stems(facts.trace.goal or "")
    for step, (author, message) in enumerate(zip(facts.authors, facts.messages, strict=True)):
        words = stems(facts.text(step))
        if author == "agent" or (author == "subagent" and message.role == "assistant"):
            reply = facts.replies.get(step) or Reply(step, spoken(message))
            calls = facts.calls_between(step, step + 1)
            part = _part_of_calls(calls) if calls else _part_of_speech(facts, reply, words, seen)
            moves.append(Move(step, facts.speaker(step), reply, calls, words, part))
        seen |= words
    return moves


def _part_of_calls(calls: list[Call]) -> Part:
    if all(call.role.purpose in _STEERING_TOOLS for call in calls):
        return "steering"
    return "lookup" if all(call.effect == "read" for call in calls) else "work"


def _part_of_speech(facts: Facts, reply: Reply, words: set[str], seen: set[str]) -> Part:
    opening = reply.sentences[0].plain if reply.sentences else ""
    if _ORDER.match(opening) or _PLAN.search(opening[:_OPENING]):
        return "steering"
    if reply.questions and reply.step + 1 in facts.requests:
        return "talk"
    new = len(words - seen)
    return "work" if new >= max(_FEWEST_NEW_WORDS, _LEAST_NEW_SHARE * len(words)) else "talk"
