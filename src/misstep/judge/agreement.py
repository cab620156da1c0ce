"""How far judges, checks and people agree."""

from msgspec import Struct

from misstep.core.label import Label


class Concord(Struct):
    """How often two sources give the same verdict, on the runs that both decided."""

    judge: str
    other: str
    """Another judge, or `people`. Two reviewers are each `person:NAME`."""
    runs: int
    agreed: int
    kappa: float | None
    """Cohen's. None where both gave one and the same verdict throughout, so that chance explains it."""


class Threshold(Struct):
    """What a panel decides when this many of its judges must agree."""

    agree: int
    runs: int
    decided: int
    coverage: float
    labelled: int
    """Of the decided runs."""
    correct: int
    precision: float | None


class Precision(Struct):
    """How often people found a failure where a check, a rule or a judge had, with a 95% interval."""

    by: str
    flagged: int
    """Among the runs that people found to pass or to fail."""
    failed: int
    precision: float
    low: float
    high: float
    steps_named: int
    """Of the failed ones, those in which a reviewer named the root step."""
    same_step: int


class Disagreement(Struct):
    trace: str
    tied: bool
    labels: list[Label]


class PanelReport(Struct):
    concords: list[Concord]
    thresholds: list[Threshold]
    labelled: int = 0
    reviewers: list[Concord] = []
    precisions: list[Precision] = []
    disagreements: list[Disagreement] = []
