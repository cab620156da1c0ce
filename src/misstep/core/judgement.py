"""What a model or a person said of a trace after reading it."""

from typing import Literal

from msgspec import Struct

from misstep.core.finding import Diagnosis, Finding, JudgementStatus
from misstep.core.taxonomy import Impact, Verdict
from misstep.core.trace import Outcome

YesOrNo = Literal["yes", "no", "unsure"]


class Judgement(Struct, kw_only=True):
    """A judge's or a panel's proposal. It is never a label."""

    id: str
    status: JudgementStatus
    verdict: Verdict = "unsure"
    diagnosis: Diagnosis | None = None
    by: str
    explanation: str
    """For one that is not `judged`, why not."""
    finding: Finding | None = None
    """The evidence at the root step."""
    account: str = ""
    question: str | None = None
    answer: YesOrNo | None = None
    votes: list["Judgement"] = []
    """For a panel, each judge's own."""


class Label(Struct, frozen=True, kw_only=True):
    """A person's verdict."""

    trace: str
    reviewer: str
    verdict: Verdict
    impact: Impact | None = None
    step: int | None = None
    mode: str | None = None
    note: str | None = None


class Concord(Struct):
    """How often two sources give the same verdict, on the runs that both decided."""

    judge: str
    other: str
    """Another judge, or `people`."""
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


class PanelReport(Struct):
    concords: list[Concord]
    thresholds: list[Threshold]


def beside_outcome(verdict: Verdict, outcome: Outcome | None) -> Verdict:
    """To contradict the grader is to say that its label is wrong."""
    return "label_problem" if (verdict, outcome) in (("genuine", "pass"), ("pass", "fail")) else verdict
