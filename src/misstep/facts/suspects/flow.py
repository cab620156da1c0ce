"""Cues from a step's place in the run: who was working, how early, and what came round again."""

import math
from collections.abc import Iterator

from misstep.core.trace import digest
from misstep.facts.suspects.moves import Run, Sign

_FEWEST_WORDS_TO_REPEAT = 12


def works(run: Run) -> Iterator[Sign]:
    return (Sign(move.step) for move in run.moves if move.part == "work")


def lateness(run: Run) -> Iterator[Sign]:
    # Counted in work, since teams differ widely in how much they talk between two pieces of it.
    done = 0
    for move in run.moves:
        yield Sign(move.step, strength=math.log1p(done))
        done += move.part == "work"


def first_contribution(run: Run) -> Iterator[Sign]:
    first = {move.speaker: move.step for move in reversed(run.moves) if move.part == "work"}
    return map(Sign, first.values())


def carries_out(run: Run) -> Iterator[Sign]:
    ordered_by = None
    for move in run.moves:
        if move.part == "steering":
            ordered_by = move.speaker
        elif move.part == "work":
            if ordered_by not in (None, move.speaker):
                yield Sign(move.step)
            ordered_by = None


def repeated(run: Run) -> Iterator[Sign]:
    first: dict[str, int] = {}
    for move in run.moves:
        if move.calls or len(move.words) >= _FEWEST_WORDS_TO_REPEAT:
            key = digest([call.signature for call in move.calls] or sorted(move.words))
            if first.setdefault(key, move.step) != move.step:
                yield Sign(first[key])


def flagged(run: Run) -> Iterator[Sign]:
    # A finding on a result is about the call that got it.
    made_at = {call.answered_at: call.step for call in run.facts.calls}
    for finding in run.findings:
        if not finding.recovered and finding.standing == "failure":
            yield Sign(made_at.get(finding.step, finding.step))
