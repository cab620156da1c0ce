"""Weigh each step's cues, and share the suspicion out among the steps."""

import heapq
import math
from collections.abc import Mapping, Sequence

from misstep.core.finding import Finding, Suspect
from misstep.core.quotes import locate
from misstep.facts.view import Facts
from misstep.modes.suspects import flow, weights
from misstep.modes.suspects.cues import Cue, read_signs
from misstep.modes.suspects.moves import Run, Sign, read_moves

_MOST_SUSPECTS = 4
_MOST_REASONS = 3
_NO_REASON = "Nothing marks this step out but its place in the run."


def rank_steps(facts: Facts, findings: Sequence[Finding]) -> list[Suspect]:
    """The likeliest root steps, best first, given that the run failed. Empty if no agent took a step."""
    weight = weights.shipped_weights()
    signs = read_signs(Run(facts, read_moves(facts), findings))
    points = {
        step: {cue: weight.get(cue.name, 0.0) * sign.strength for cue, sign in shown.items()}
        for step, shown in signs.items()
    }
    odds = {step: math.exp(sum(each.values())) for step, each in points.items()}
    total = sum(odds.values())
    best = heapq.nsmallest(_MOST_SUSPECTS, odds, key=lambda step: (-odds[step], step))
    return [_suspect(facts, step, odds[step] / total, points[step], signs[step]) for step in best]


def _suspect(facts: Facts, step: int, share: float, points: Mapping[Cue, float], signs: Mapping[Cue, Sign]) -> Suspect:
    # Most suspects do real work, so that is said last.
    telling = (cue for cue in points if points[cue] > 0 and cue.reason)
    cues = sorted(telling, key=lambda cue: (cue.find is flow.works, -points[cue]))
    quotes = [signs[cue].quote for cue in cues] + [call.quote for call in facts.calls_between(step, step + 1)]
    return Suspect(
        step=step,
        speaker=facts.speaker(step),
        confidence=round(share, 4),
        quote=_quote(facts, step, next(filter(None, quotes), "")),
        why=_why([cue.reason for cue in cues[:_MOST_REASONS]]),
    )


def _quote(facts: Facts, step: int, evidence: str) -> str:
    holder = next((text for text in facts.messages[step].texts() if evidence in text), "") if evidence else ""
    return locate(holder, evidence) or facts.quote_of(step)


def _why(reasons: list[str]) -> str:
    if not reasons:
        return _NO_REASON
    strongest, *others = reasons
    return f"This step {strongest}." + (f" It also {', and '.join(others)}." if others else "")
