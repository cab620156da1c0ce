"""A batch of runs for people to review."""

from typing import Literal

from msgspec import Struct

from misstep.core.taxonomy import Impact, Side, Verdict

Why = Literal["random", "diverse", "suspected"]


class Pick(Struct, frozen=True):
    trace: str
    reason: Why
    probability: float | None = None
    """Its chance of being drawn. None where it was chosen on purpose."""
    stratum: int = 0
    detail: str = ""


class Coverage(Struct, frozen=True):
    """How many of a dimension's values a batch holds."""

    dimension: str
    covered: int
    of: int


class Draw(Struct, frozen=True, kw_only=True):
    """A batch as it is stored."""

    number: int = 0
    seed: int
    scope: str
    population: int
    drawn_at: str
    picks: list[Pick]
    """Shuffled, so that a place in the queue tells nothing."""
    coverage: list[Coverage]


class SampleRow(Struct, kw_only=True):
    """A picked run, with what misstep supposes of it."""

    trace: str
    reason: Why
    probability: float | None
    detail: str
    sample: int
    population: int
    position: int
    """In the shuffled order, from 1."""
    source_id: str
    source: str
    """The format that it was read from."""
    time: str | None
    excerpt: str
    expected: str | None
    observation: str | None
    proposed_mode: str | None
    confidence: float | None
    attribution: Side | None
    verdict: Verdict | None
    impact: Impact | None
    step: int | None
    risk: float
    link: str | None
    recording: str | None
    labelled: bool


class Sample(Struct, kw_only=True):
    number: int
    seed: int
    scope: str
    population: int
    rows: list[SampleRow]
    """The random ones, then the diverse, then the suspected."""
    coverage: list[Coverage]
    notes: list[str] = []
    """What a rate from it will not speak for."""
