"""What a model said of a trace after reading it, and how well sources agree."""

from typing import Literal

from msgspec import Struct

from misstep.core.finding import Diagnosis, Finding, JudgementStatus
from misstep.core.taxonomy import Verdict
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


def beside_outcome(verdict: Verdict, outcome: Outcome | None) -> Verdict:
    """To contradict the grader is to say that its label is wrong."""
    return "label_problem" if (verdict, outcome) in (("genuine", "pass"), ("pass", "fail")) else verdict
