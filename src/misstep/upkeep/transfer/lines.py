"""The lines of `store export`. A new field or type of line needs a new `VERSION`, and older ones stay readable."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from misstep.core.finding import Agreement, Kind, Standing, Support
from misstep.core.problem import Problem
from misstep.core.rule import NAME
from misstep.core.signs import AgentSigns
from misstep.core.taxonomy import Impact, Severity, Side, Verdict
from misstep.core.trace import Outcome, Trace
from misstep.modes import Action, Judgement, Mode, Proof
from misstep.review import Coverage, Pick

VERSION = 2

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Text = Annotated[str, Meta(pattern=r"\S")]
Slug = Annotated[str, Meta(pattern=r"^[\w-][\w.-]*\Z")]
"""It may become the name of a file."""


class _Line(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="type"):
    pass


class Run(Struct, frozen=True, forbid_unknown_fields=True):
    """Enough to know a run again in a store that gave it another id, and to tell it from another with the same."""

    id: str
    source_id: str
    steps: Count
    conversation: str


class Header(_Line, frozen=True, kw_only=True, tag="misstep-reviews"):
    version: Annotated[int, Meta(ge=1)]
    misstep: str = ""
    records: Count | None = None


class LabelLine(_Line, frozen=True, kw_only=True, tag="label"):
    run: Run
    reviewer: Text
    verdict: Verdict
    impact: Impact | None = None
    step: Count | None = None
    mode: Slug | None = None
    note: str | None = None
    graded: Outcome | None = None
    source: str | None = None
    at: str
    retracted_at: str | None = None


class SkipLine(_Line, frozen=True, kw_only=True, tag="skip"):
    run: Run
    reviewer: Text
    note: str | None = None
    at: str


class DecisionLine(_Line, frozen=True, kw_only=True, tag="decision"):
    action: Action
    mode: Slug
    reviewer: str | None = None
    into: Slug | None = None
    title: Text | None = None
    where: Text | None = None
    severity: Severity | None = None
    side: Side | None = None
    at: str
    moved: list[Run] = []
    stayed: list[Run] = []
    """With `moved`, the runs that a split was tried on. Its expression may read a risk or a mode, and those change."""
    modes: list[Mode] = []
    """As they then stood, for when no run shows them."""


class RuleLine(_Line, frozen=True, kw_only=True, tag="rule"):
    name: Annotated[str, Meta(pattern=NAME)]
    status: Literal["proposed", "accepted", "dropped"]
    author: Annotated[str, Meta(pattern=r"^(?:mining\Z|judge:)")]
    when: str
    title: str = ""
    definition: str = ""
    fix: str = ""
    side: Side = "model"
    impact: Impact = "silent"
    standing: Standing = "failure"
    pattern: str | None = None
    question: str | None = None
    support: Support | None = None
    agreement: Agreement | None = None
    agents: tuple[AgentSigns, ...] = ()
    applies: str = ""
    constants: dict[str, Any] = {}
    clause: str = ""
    relies_on: tuple[str, ...] = ()
    handbook: str = ""
    mode: str = ""
    is_common_in_passes: bool = False


class SampleLine(_Line, frozen=True, kw_only=True, tag="sample"):
    request: str
    seed: int
    scope: str = ""
    at: str
    picks: list[Pick]
    coverage: list[Coverage] = []
    population: list[str]
    runs: list[Run] = []
    """The picks, and those of the population whose id depends on what was scanned before them."""


class JudgementLine(_Line, frozen=True, kw_only=True, tag="judgement"):
    by: Annotated[str, Meta(pattern=r"^judge:")]
    run: Run
    mode: Slug | None = None
    """The one that the run was asked about."""
    judgement: Judgement
    words: Kind | None = None


class ProofLine(_Line, frozen=True, kw_only=True, tag="proof"):
    by: Literal["replay"] = "replay"
    proof: Proof


Line = LabelLine | SkipLine | DecisionLine | RuleLine | SampleLine | JudgementLine | ProofLine


class Exported(Struct, kw_only=True):
    labels: int
    decisions: int
    rules: int
    samples: int
    judgements: int = 0
    proofs: int = 0
    skips: int = 0


class Imported(Struct, kw_only=True):
    """The counts are of what was new to the store."""

    labels: int
    retractions: int
    decisions: int
    rules: int
    samples: int
    judgements: int = 0
    proofs: int = 0
    skips: int = 0
    left_out: list[Problem]
    """Each line that could not be stored, and why."""
    notes: list[str]


def conversations_of(trace: Trace) -> Iterator[str]:
    """A digest of its first 0, 1, 2 … steps. It is part of the format, so it does not change with the store's own."""
    digest = sha256()
    yield digest.hexdigest()[:24]
    for step in trace.messages:
        calls = [(call.function.name, call.function.arguments) for call in step.tool_calls]
        digest.update(msgspec.json.encode((step.role, step.content or "", calls)))
        yield digest.hexdigest()[:24]
