"""What triage concludes: a category and a fix for each failed run."""

from msgspec import Struct

from misstep.core.taxonomy import Category
from misstep.core.trace import Outcome


class SuggestedFix(Struct):
    fix_vector: str | None
    target: dict[str, str]
    """The `scenario` and the `tool` that it concerns, where they are known."""
    rationale: str


class TriagedRun(Struct, kw_only=True):
    run_id: str
    task: str | None
    outcome: Outcome | None
    """None where no grader failed it, and only a check did."""
    category: Category
    confidence: float
    """The rank of the strongest evidence, from 0 to 1. It is not a probability."""
    evidence: list[str]
    suggested_fix: SuggestedFix


class InvalidRun(Struct):
    run_id: str
    task: str | None
    reason: str


class Triage(Struct, kw_only=True):
    failed: list[TriagedRun]
    invalid: list[InvalidRun]
    passed: int
    undecided: int
    """Runs with no outcome in which no check found a failure."""
