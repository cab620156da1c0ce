"""What is concluded about one trace: findings, gaps and diagnoses."""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from misstep.core.label import Consensus
from misstep.core.recording import Timing
from misstep.core.taxonomy import Category, Impact, Module, Side, Verdict, severity
from misstep.core.trace import Outcome, Trace, digest

Standing = Literal["failure", "note", "test_fault", "friction"]
"""A note informs the risk. A test fault is the rig's, not the agent's. Friction costs, and does not fail the run."""

JudgementStatus = Literal["judged", "abstained", "not_assessed"]

LIKELY_ROOT = "likely_root"
JUDGED = "judged"
REVIEWED = "reviewed"
LABELLED = "labelled"
"""A reviewer's finding with a mode. One with only a step is `REVIEWED`."""

_SLUG_UNSAFE = re.compile(r"[^A-Za-z0-9_]+")
_PUNCTUATION = re.compile(r"\W+")
_LONGEST_SLUG_TERM = 48


class Waste(Struct, frozen=True):
    """What was spent from a root step to the recovery or the end. Each is None where the log does not tell."""

    tokens: int | None = None
    usd: float | None = None
    seconds: float | None = None


class Suspect(Struct):
    step: int
    speaker: str
    confidence: float
    """Its share of the suspicion, from 0 to 1. The shares of all of a run's agent steps add up to 1."""
    quote: str
    why: str


class Support(Struct, frozen=True):
    """How a rule's hits line up with the outcomes."""

    hits: int
    """Among the graded runs."""
    failed: int
    """Of the hits."""
    graded: int
    graded_failed: int
    lift: float | None
    """How many times as often its hits fail as all the graded runs do."""
    p: float | None = None
    """For a mined rule, the chance that any rule would look as good if only the task mattered."""

    @classmethod
    def of(cls, hits: int, failed: int, graded: int, graded_failed: int, p: float | None = None) -> "Support":
        lift = round(failed * graded / (hits * graded_failed), 2) if hits and graded_failed else None
        return cls(hits, failed, graded, graded_failed, lift, p)

    @classmethod
    def summed(cls, parts: Sequence["Support"]) -> "Support":
        hits, failed, graded, graded_failed = map(sum, zip(*(astuple(each)[:4] for each in parts), strict=True))
        return cls.of(hits, failed, graded, graded_failed, max((p.p for p in parts if p.p is not None), default=None))


class Agreement(Struct, frozen=True):
    """How a drafted rule lines up with a reader's answers."""

    hits: int
    read: int
    """Of the hits, by a reader who was not told that they were."""
    agreed: int
    harmless: int
    """Hits in which the reader found it, and found that it spoiled nothing."""
    others_read: int
    missed: int
    """Of the others."""
    noted: int = 0
    """Further hits, from whose notes the rule was written."""

    @property
    def precision(self) -> float:
        """Drawn towards a half, since few hits are read. The notes count as one, however many they are."""
        return round((self.agreed + bool(self.noted) + 1) / (self.read + bool(self.noted) + 2), 4)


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
    blemish: bool = False
    """A fault in how a call sounded. It is diagnosed by itself, and is neither cause nor consequence of another."""
    voids_run: bool = False
    """The run was no fair test, so nothing else that was found in it is diagnosed."""
    impact: Impact | None = None
    """Where it is not the pattern's."""
    rule: str | None = None
    support: Support | None = None
    agreement: Agreement | None = None
    question: str | None = None
    """What to ask a model, for a mode that a reader found."""
    is_of_a_clause: bool = False
    """It checks a clause of the agent's own prompt, which says more about a step than any general check."""
    per_project: bool = False
    """Each project of a coding agent has a mode of its own."""

    def fix_for(self, tool: str | None, detail: str | None) -> str:
        return self.fix.format(tool=tool or "the tool", detail=detail or "the value", details=detail)

    def slug_for(self, tool: str | None, detail: str | None) -> str:
        if self.per_project and detail:
            detail = _PUNCTUATION.sub("_", detail).strip("_") or detail
        return self.slug.format(tool=slug_term(tool or "tool"), detail=slug_term(detail or "value"))


class Contrast(Struct, frozen=True):
    """What was done, beside what a sibling did or the source expected."""

    expected: str
    actual: str
    trace: str | None = None
    """The sibling. None where the source said what to expect."""
    step: int | None = None
    """In the sibling."""


class Evidence(Struct):
    trace: str
    step: int
    quote: str
    explanation: str
    related_steps: list[int]
    contrast: Contrast | None = None
    outcome: Outcome | None = None
    escaped: bool = False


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
    contrast: Contrast | None = None
    timing: Timing | None = None
    escaped: bool = False
    """The quote is of JSON, and holds its escapes."""
    fix: str | None = None
    """Where this run shows a better one than its kind's."""
    until: int | None = None
    """For friction, the step at which the run was back on course."""

    @property
    def stands(self) -> bool:
        """It counts against the run."""
        return self.standing != "note" and not self.recovered


class Reason(Struct, frozen=True):
    """Something that raised a run's risk."""

    signal: str
    text: str
    weight: float
    """What it added to the log-odds."""


class Doubt(Struct, frozen=True):
    """Why a run's outcome may be the test's fault."""

    verdict: Literal["bad_item", "label_problem"]
    why: str


class Opinion(Struct, frozen=True):
    """The latest judge's or panel's verdict."""

    by: str
    status: JudgementStatus
    verdict: Verdict
    explanation: str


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
    confidence: float | None = None
    """How sure it is of the step, from 0 to 1."""
    runners_up: list[Suspect] = []
    found_as: str | None = None
    """Its own slug, where a person's merge or split has given it another."""
    dismissed: Literal["rejected", "overruled", "alike"] | None = None
    """A person rejected its mode, gave this run a verdict that rules it out, or passed an earlier run like it."""
    like: str | None = None
    """That earlier run."""
    blemish: bool = False
    """A fault in how the call sounded. Any other diagnosis comes before it."""
    is_friction: bool = False
    wasted: Waste = Waste()
    later_failures: "list[Diagnosis]" = []
    """Of each other cause in the episode, the diagnosis that it would be without what came before."""
    is_later: bool = False
    """It is one of those."""

    @property
    def names_a_cause(self) -> bool:
        return self.kind not in (LIKELY_ROOT, JUDGED, REVIEWED)

    @property
    def is_guess(self) -> bool:
        """It names a step and no cause, so it belongs to no mode."""
        return self.kind == LIKELY_ROOT

    @property
    def critical(self) -> bool:
        """One such run makes a mode, so a reader's word for it is not enough."""
        is_grave = severity(self.impact, irreversible=self.irreversible) == "critical"
        return is_grave and not self.by.startswith("judge:")


class Assessment(Struct, kw_only=True):
    """All that is known of one trace, without its messages."""

    id: str
    task: str | None
    agent: str | None
    agent_id: str = ""
    """Equal for the runs of one agent, as told by its name, its system prompt and its tools."""
    model: str | None
    outcome: Outcome | None
    risk: float
    risk_calibrated: bool = False
    risk_reasons: list[Reason] = []
    risk_found: float | None = None
    """What it was before a person dismissed its cause."""
    impact: Impact | None
    modes: list[str] = []
    findings: list[Finding]
    diagnosis: Diagnosis | None
    """That of the worst episode."""
    diagnoses: list[Diagnosis]
    friction: list[Diagnosis] = []
    """What the run lost time on and got past."""
    project: str | None = None
    """The folder of a coding session."""
    not_assessed: list[Gap]
    steps: int
    tools_called: list[str]
    siblings: str | None
    """Runs of one task share this key."""
    digest: str
    synthetic: bool
    generated: str | None = None
    doubt: Doubt | None = None
    judgement: Opinion | None = None
    review: Consensus | None = None

    def root_finding(self, diagnosis: Diagnosis) -> Finding:
        wanted = (diagnosis.kind, diagnosis.step, diagnosis.is_friction)
        found = [f for f in self.findings if (f.kind, f.step, f.recovered) == wanted]
        return min(found, key=lambda finding: (not finding.stands, finding.by != diagnosis.by))

    @property
    def fault(self) -> Diagnosis | None:
        """The diagnosis, if it is of what was said or done. A slow reply does not explain a wrong one."""
        return None if self.diagnosis and self.diagnosis.blemish else self.diagnosis

    @property
    def causes(self) -> list[Diagnosis]:
        """The diagnoses that put it in a mode."""
        return [diagnosis for diagnosis in self.diagnoses if diagnosis.names_a_cause and not diagnosis.dismissed]

    @property
    def departure(self) -> Finding | None:
        """The first from a sibling, of those that stand if any does."""
        ranked = sorted(self.findings, key=lambda finding: not finding.stands)
        return next((finding for finding in ranked if finding.contrast and finding.contrast.trace), None)


class Pair(Struct):
    """A row of two runs' calls, side by side. A side with no such call has None."""

    step: int | None
    call: str | None
    sibling_step: int | None
    sibling_call: str | None
    same: bool


class AssessedTrace(Struct):
    """A trace with what was concluded about it."""

    trace: Trace
    assessment: Assessment
    beside: list[Pair] = []
    """Its calls beside those of the sibling that it departs from."""


def in_project(slug: str, project: str | None) -> str:
    return f"{slug}-in-{slug_term(_PUNCTUATION.sub('_', project).strip('_') or 'home')}" if project else slug


def slug_term(term: str) -> str:
    # Tool names come from traces, and a slug is typed into shells and used in file names.
    safe = _SLUG_UNSAFE.sub("_", term).strip("_")
    if safe == term and len(safe) <= _LONGEST_SLUG_TERM:
        return safe
    return f"{safe[:_LONGEST_SLUG_TERM]}_{digest(term)[:4]}".lstrip("_")
