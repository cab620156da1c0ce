"""What people said of a trace."""

from msgspec import Struct

from misstep.core.taxonomy import Impact, Verdict
from misstep.core.trace import Outcome

NOT_THE_AGENTS: tuple[Verdict, ...] = ("bad_item", "harness_error")
"""A run with one of these verdicts leaves the denominator."""

VERDICT_WORDS: dict[Verdict, str] = {
    "pass": "pass",
    "genuine": "failed",
    "bad_item": "bad item",
    "harness_error": "test fault",
    "label_problem": "bad label",
    "unsure": "unsure",
}
"""What a person reads, and may write in a sheet. JSON and the store hold the keys."""

QUEUE, PAGE = "queue", "page"
"""Where in the app a label was given. Any other source is the path of a file."""

_OPPOSITES: dict[Outcome | None, Verdict] = {"pass": "genuine", "fail": "pass", None: "unsure"}


class Label(Struct, frozen=True, kw_only=True):
    """A person's verdict."""

    trace: str
    reviewer: str
    verdict: Verdict
    impact: Impact | None = None
    step: int | None = None
    mode: str | None = None
    note: str | None = None
    graded: Outcome | None = None
    """The grader's verdict at the time, which is the one that `label_problem` contradicts."""
    at: str = ""
    number: int = 0
    revises: bool = False
    """The reviewer had labelled this run before."""

    @property
    def by(self) -> str:
        return f"person:{self.reviewer}"

    @property
    def answer(self) -> tuple[object, ...]:
        """Equal for two labels that say the same."""
        return self.trace, self.reviewer, self.verdict, self.impact, self.step, self.mode, self.note

    @property
    def own_verdict(self) -> Verdict:
        """What it says of the run, leaving the grader out of it."""
        return _OPPOSITES[self.graded] if self.verdict == "label_problem" else self.verdict


class Skip(Struct, frozen=True):
    """A reviewer was shown a run and gave no verdict. It is no label, and says nothing of the run."""

    trace: str
    reviewer: str
    note: str | None
    at: str


class Consensus(Struct, frozen=True, kw_only=True):
    """What most of a run's reviewers say."""

    verdict: Verdict
    """`unsure` where they are tied, and never `label_problem`."""
    impact: Impact | None
    disputed: bool
    labels: list[Label]
    """Each reviewer's latest."""
