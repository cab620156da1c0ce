"""How far a run is from the others of its task, whatever their outcomes."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from misstep.compare.latitude import Choice
from misstep.core.sketch import Sketch


class Likeness(NamedTuple):
    """The sides of a run that can be compared."""

    writes: frozenset[Hashable]
    calls: frozenset[Hashable]
    tools: frozenset[str]
    answered: frozenset[Hashable]
    """The calls that got a good result."""
    stated: frozenset[Hashable]
    last_seen: frozenset[int]
    amounts: frozenset[float]
    in_workspace: bool
    """Two good runs of a coding task share few commands, so their paths say nothing."""

    @classmethod
    def of(cls, sketch: Sketch, free_text: Set[Choice]) -> "Likeness":
        moves = [
            replace(move, terms={key: term for key, term in move.terms.items() if (move.tool, key) not in free_text})
            for move in sketch.moves
            if not move.in_workspace
        ]
        parts = [(move, [(move.tool, part) for part in move.gist]) for move in moves]
        return cls(
            writes=frozenset(move.gist for move in moves if move.took_effect),
            calls=frozenset(part for _, each in parts for part in each),
            tools=frozenset(move.tool for move in moves),
            answered=frozenset(part for move, each in parts if move.state == "ok" for part in each),
            stated=frozenset(sketch.answer),
            last_seen=frozenset(sketch.last_seen),
            amounts=frozenset(sketch.amounts),
            in_workspace=2 * len(moves) < len(sketch.moves),
        )

    def closeness(self, other: "Likeness") -> float:
        """From 0 to 1, and 0 for two runs that changed different things."""
        if self.writes != other.writes:
            return 0.0
        return 1 - distance(*((self.last_seen, other.last_seen) if self.in_workspace else (self.calls, other.calls)))


def disagreement(run: Likeness, siblings: Sequence[Likeness], trust: Sequence[float]) -> dict[str, float]:
    """Each from 0 to 1. A sibling counts by the trust in it."""
    total = sum(trust)
    apart: dict[str, float] = defaultdict(float)
    for sibling, weight in zip(siblings, trust, strict=True):
        sides = {
            "other_results": distance(run.last_seen, sibling.last_seen),
            "other_amounts": distance(run.amounts, sibling.amounts),
        }
        if not run.in_workspace:
            sides["other_writes"] = run.writes != sibling.writes
            sides["other_calls"] = distance(run.calls, sibling.calls)
            sides["other_tools"] = run.tools != sibling.tools
        for name, value in sides.items():
            apart[name] += value * weight / total
    if not run.in_workspace:
        apart["usual_calls_missing"] = _lacking(run.answered, [each.answered for each in siblings], trust)
        apart["usual_values_missing"] = _lacking(run.stated, [each.stated for each in siblings], trust)
    return dict(apart)


def _lacking(own: Set[Hashable], others: Sequence[Set[Hashable]], trust: Sequence[float]) -> float:
    votes: dict[Hashable, float] = defaultdict(float)
    for parts, weight in zip(others, trust, strict=True):
        for part in parts:
            votes[part] += weight
    # Squared, so that what most siblings do outweighs what each does alone.
    usual = math.fsum(share**2 for share in votes.values())
    return math.fsum(share**2 for part, share in votes.items() if part not in own) / usual if usual else 0.0


def distance(one: Set[Hashable], other: Set[Hashable]) -> float:
    shared = len(one & other)
    return 1 - shared / (len(one) + len(other) - shared) if one or other else 0.0
