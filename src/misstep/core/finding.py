"""What is concluded about one trace: findings, gaps and diagnoses."""

import re
from typing import Literal

from msgspec import Struct

from misstep.core.taxonomy import Category, Impact, Module, Side, Verdict, severity
from misstep.core.trace import Outcome, Trace, digest

Standing = Literal["failure", "note", "test_fault"]
"""Only a failure can make a mode. A note informs the risk. A test fault is the rig's, not the agent's."""

_SLUG_UNSAFE = re.compile(r"[^A-Za-z0-9_]+")
_LONGEST_SLUG_TERM = 48


class Kind(Struct, frozen=True, kw_only=True):
    """A kind of finding, and the words for a mode of it.

    The texts are templates over `{tool}` and `{detail}`. Findings share a mode when their slugs match, so a
    kind whose slug leaves `{tool}` out treats the same habit on several tools as one problem.
    """

    name: str
    pattern: str
    """Its row in the crosswalk."""
    weight: float
    """How strongly one unrecovered finding suggests that the run failed, from 0 to 1."""
    slug: str
    title: str
    definition: str
    fix: str
    test: str
    standing: Standing = "failure"
    symptom: bool = False
    """It says how a run ended and not why, so any other failure at the same step comes first."""
    contained: bool = False
    """Where its call goes through, it spoils that call alone, so it is not the cause of a later failure."""
    voids_run: bool = False
    """The run was no fair test, so nothing else that was found in it is diagnosed."""

    def fix_for(self, tool: str | None, detail: str | None) -> str:
        return self.fix.format(tool=tool or "the tool", detail=detail or "the value")

    def slug_for(self, tool: str | None, detail: str | None) -> str:
        return self.slug.format(tool=_slug_term(tool or "tool"), detail=_slug_term(detail or "value"))


class Finding(Struct, kw_only=True):
    """One observation, with the step and the verbatim quote that show it."""

    kind: str
    step: int
    quote: str
    explanation: str
    recovered: bool
    by: str
    standing: Standing
    impact: Impact
    irreversible: bool = False
    tool: str | None = None
    detail: str | None = None
    related_steps: list[int] = []


class Gap(Struct, frozen=True):
    """Something that could not be assessed, and what would make it possible."""

    what: str
    remedy: str


class Diagnosis(Struct, kw_only=True):
    """The earliest failure that an episode never recovered from."""

    verdict: Verdict
    step: int
    speaker: str
    side: Side
    interaction: str | None
    module: Module | None
    category: Category
    fix_vector: str | None
    status: Literal["suspected", "proven", "refuted"] = "suspected"
    by: str
    kind: str
    cause: str
    """The slug that every run with this cause shares."""
    impact: Impact
    """The worst of the root failure and its consequences."""
    irreversible: bool
    episode: int
    consequences: list[int]
    """Later steps of the episode that also went wrong."""
    fix: str

    @property
    def critical(self) -> bool:
        return severity(self.impact, irreversible=self.irreversible) == "critical"


class Assessment(Struct, kw_only=True):
    """All that is known of one trace, without its messages."""

    id: str
    task: str | None
    agent: str | None
    model: str | None
    outcome: Outcome | None
    risk: float
    risk_calibrated: bool = False
    impact: Impact | None
    modes: list[str] = []
    findings: list[Finding]
    diagnosis: Diagnosis | None
    """That of the worst episode."""
    diagnoses: list[Diagnosis]
    not_assessed: list[Gap]
    steps: int
    tools_called: list[str]
    siblings: str | None
    """Runs of one task share this key."""
    digest: str
    synthetic: bool

    def root_finding(self, diagnosis: Diagnosis) -> Finding:
        return next(
            f for f in self.findings if (f.kind, f.step, f.recovered) == (diagnosis.kind, diagnosis.step, False)
        )


class AssessedTrace(Struct):
    """A trace with what was concluded about it."""

    trace: Trace
    assessment: Assessment


def _slug_term(term: str) -> str:
    # Tool names come from traces, and a slug is typed into shells and used in file names.
    safe = _SLUG_UNSAFE.sub("_", term).strip("_")
    if safe == term and len(safe) <= _LONGEST_SLUG_TERM:
        return safe
    return f"{safe[:_LONGEST_SLUG_TERM]}_{digest(term)[:4]}".lstrip("_")
