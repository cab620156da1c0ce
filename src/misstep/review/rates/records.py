"""How often an agent fails, and how badly."""

from typing import Literal

from msgspec import Struct

from misstep.core.taxonomy import Impact, Side
from misstep.modes import Alarm

Basis = Literal["outcomes", "sample", "census"]
Trend = Literal["new", "more", "gone", "fewer", "unclear"]
Harm = Literal[Impact, "unclassified"]


class Bounds(Struct, frozen=True):
    """A 95% interval."""

    low: float
    high: float


class Rate(Struct, frozen=True):
    estimate: float
    low: float
    high: float
    basis: Basis
    across_tasks: Bounds
    """For other tasks of the same kind. It is wider than `low` and `high` only for a sample whose tasks repeat."""


class Change(Struct, frozen=True):
    """A share in two groups, and the 95% interval of the later less the earlier."""

    before: float
    after: float
    difference: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


class ModeChange(Struct, frozen=True, kw_only=True):
    slug: str
    title: str
    status: str
    change: Trend
    runs_before: int
    runs_after: int
    found_in: Change
    """The share of runs in which it was found, which is not a failure rate."""


class Comparison(Struct, kw_only=True):
    against: str
    failure_rate: Change | None
    """None unless both groups have a rate."""
    impacts: dict[Harm, Change]
    modes: list[ModeChange]


class Profile(Struct, kw_only=True):
    agent: str | None
    """None where the group's runs name none, or several."""
    by: str
    group: str | None
    rank: int | None = None
    """From 1, the best first. None without a rate."""
    runs: int
    failure_rate: Rate | None = None
    effective_n: int = 0
    """The runs that the rate rests on."""
    failures: int = 0
    """Of those."""
    independent_n: float | None = None
    """How many independent runs would give as narrow an interval."""
    tasks: int = 0
    excluded: int = 0
    """Bad items and faults of the test."""
    unsure: int = 0
    ungraded: int = 0
    unfinished: bool = False
    reviews_needed: int | None = None
    impacts: dict[Harm, float] = {}
    """Each as a share of all the runs, so that they add up to the failure rate."""
    impact_intervals: dict[Harm, Bounds] = {}
    sides: dict[Side, float] = {}
    penalty: float | None = None
    score: float | None = None
    tier_review: bool = False
    tier_review_status: Alarm | None = None
    catastrophic: list[str] = []
    """The ids of the runs that set `tier_review`, the confirmed ones first."""
    new_modes: list[str] = []
    notes: list[str] = []
    comparison: Comparison | None = None
