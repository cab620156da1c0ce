"""What a run is held against: its passing siblings, most of its siblings, or what its source expected."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from misstep.compare.agreement import distance
from misstep.core.sketch import Examined, Move, Sketch

NEARLY_ALL = 0.8

_MAJORITY = 2 / 3
_FEWEST_IN_A_MAJORITY = 2


class Example(NamedTuple):
    trace: str | None
    writes: list[Move]
    sketch: Sketch | None = None


class Standard(NamedTuple):
    examples: list[Example]
    """The one most like the run comes first."""
    subject: str
    """What to call the examples in a sentence."""
    is_known_good: bool

    @property
    def is_expected(self) -> bool:
        return self.examples[0].trace is None


def expected_standard(run: Examined) -> Standard | None:
    reference = run.sketch.reference
    if reference is None or reference.writes is None:
        return None
    return Standard([Example(None, reference.writes)], "the reference", is_known_good=True)


def sibling_standard(run: Examined, siblings: Sequence[Examined]) -> Standard | None:
    passing = [each for each in siblings if each.assessment.outcome == "pass"]
    # A pass that a check faults may be the grader's mistake, so it sets no standard by itself.
    if any(not each.assessment.fault for each in passing):
        subject = f"the {len(passing)} passing runs" if len(passing) > 1 else "the passing run"
        return Standard(_nearest_first(run, passing), f"{subject} of this task", is_known_good=True)
    # Runs that a check faults do not get a vote, or a common failure would make the good runs the odd ones.
    voters = [each for each in siblings if not each.assessment.outcome and not each.assessment.fault]
    for writes, votes in Counter(map(_writes, voters)).most_common(1):
        if votes >= max(_FEWEST_IN_A_MAJORITY, _MAJORITY * len(voters)):
            agreeing = [each for each in voters if _writes(each) == writes]
            subject = f"{votes} of the {len(siblings)} other runs of this task"
            return Standard(_nearest_first(run, agreeing), subject, is_known_good=False)
    return None


def _writes(run: Examined) -> frozenset[tuple[str, ...]]:
    return frozenset(move.gist for move in run.sketch.effects)


def _nearest_first(run: Examined, others: Sequence[Examined]) -> list[Example]:
    writes, calls = _writes(run), {move.gist for move in run.sketch.moves}

    def remoteness(other: Examined) -> tuple[float, float, str, str]:
        theirs = {move.gist for move in other.sketch.moves}
        return distance(writes, _writes(other)), distance(calls, theirs), other.assessment.digest, other.assessment.id

    return [Example(each.assessment.id, each.sketch.effects, each.sketch) for each in sorted(others, key=remoteness)]
