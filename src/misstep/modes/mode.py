"""What is concluded about many traces."""

from collections.abc import Set
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import Agreement, Assessment, Evidence, Gap, Support, Waste
from misstep.core.problem import Problem
from misstep.core.taxonomy import IMPACT_WEIGHTS, Category, Impact, Module, Severity, Side
from misstep.modes.proof import Proof

Reproducibility = Literal["deterministic", "flaky", "once"]
Status = Literal["proposed", "confirmed", "regressed", "rejected"]
CONFIRMED: tuple[Status, ...] = ("regressed", "confirmed")
"""A person has said that such a mode is real."""
Action = Literal["create", "confirm", "reject", "reopen", "fixed", "rename", "set", "merge", "split"]


class Decision(Struct, frozen=True, kw_only=True):
    """One thing that a person did to a mode."""

    action: Action
    mode: str
    reviewer: str | None = None
    """None where they gave no name."""
    into: str | None = None
    title: str | None = None
    where: str | None = None
    severity: Severity | None = None
    side: Side | None = None
    at: str = ""
    number: int = 0


class Neighbour(Struct):
    """The mode that is most like another."""

    slug: str
    difference: str


class DoubtfulItem(Struct):
    """A task whose outcomes may say more about the test than about the agent."""

    task: str
    verdict: Literal["bad_item", "label_problem"]
    why: str
    traces: list[str]


class Counterexample(Struct):
    """A similar run that did not show the failure."""

    trace: str
    why: str


class Point(Struct):
    period: str
    runs: int
    """In the mode."""
    of: int


class Trend(Struct):
    unit: Literal["minute", "hour", "day", "week", "month", "tag"]
    points: list[Point]
    """The latest periods that have any run, oldest first."""


class Fixed(Struct):
    """A person has said that the mode is fixed. Its runs since then are a return."""

    at: str
    runs: int
    of: int


class Mode(Struct, kw_only=True):
    """A group of traces with one cause."""

    slug: str
    title: str
    status: Status = "proposed"
    runs: int
    of: int
    side: Side
    module: Module | None
    impact: Impact
    severity: Severity
    silent: bool
    definition: str
    kind: str
    interaction: str | None
    category: Category
    fix_vector: str | None
    fix: str
    test: str
    reproducibility: Reproducibility
    impacts: dict[Impact, int]
    graded: dict[str, int]
    """How many of its runs the source's grader passed and failed."""
    tools: list[str]
    evidence: list[Evidence]
    counterexample: Counterexample | None
    traces: list[str]
    rule: str | None = None
    support: Support | None = None
    agreement: Agreement | None = None
    question: str | None = None
    also_seen_as: list[str] = []
    """Other causes that are this one, seen at another depth."""
    nearest: Neighbour | None = None
    reviewed: int = 0
    """How many of its runs people have found to fail."""
    history: list[Decision] = []
    proof: Proof | None = None
    trend: Trend | None = None
    fixed: Fixed | None = None
    friction: bool = False
    """Its runs got past it, so it is no failure."""
    project: str | None = None
    """Where all its runs are coding sessions in one folder."""
    wasted: Waste = Waste()
    runs_costed: int = 0
    """How many of its runs have usage or times."""


class Heading(Struct, kw_only=True):
    """As much of a mode as counts alone can tell."""

    slug: str
    title: str
    status: Status
    runs: int
    side: Side
    impact: Impact
    severity: Severity
    impacts: dict[Impact, int]
    test_fault: bool
    friction: bool
    project: str | None
    wasted: Waste = Waste()
    runs_costed: int = 0
    """How many of its runs have usage or times."""


class Recurring:
    """The causes that count as modes: for the agent that shows one often enough, and for all once a person decides."""

    def __init__(self, of_agents: Set[tuple[str, str]], decided: Set[str] = frozenset()) -> None:
        self._of_agents, self._decided = of_agents, decided
        self.slugs = {slug for slug, _ in of_agents} | decided

    def holds(self, slug: str, agent: str) -> bool:
        return slug in self._decided or (slug, agent) in self._of_agents

    def with_modes(self, run: Assessment) -> Assessment:
        causes = (d.cause for d in run.causes if d.verdict != "harness_error" and self.holds(d.cause, run.agent_id))
        return replace(run, modes=list(dict.fromkeys(causes)))


def rank_of(mode: Mode | Heading) -> tuple[bool, bool, int, str]:
    """Regressed modes first, then the other confirmed ones, and each kind by the harm that its runs add up to."""
    harm = sum(IMPACT_WEIGHTS[impact] * runs for impact, runs in mode.impacts.items())
    return mode.status != "regressed", mode.status != "confirmed", -harm, mode.slug


class GapCount(Struct):
    gap: Gap
    runs: int


class SourceCount(Struct):
    file: str
    format: str
    runs: int


class RunCounts(Struct):
    runs: int
    synthetic: int
    graded: int
    failed: int


class Survey(Struct, kw_only=True):
    """The modes of a set of runs, and everything that belongs beside them."""

    modes: list[Mode]
    """The confirmed ones, and then the proposed."""
    rejected: list[Mode] = []
    one_offs: list[Mode]
    """Causes seen too seldom to call a mode."""
    test_faults: list[Mode]
    """Faults of the test rig, kept apart from the agent's."""
    friction: list[Mode] = []
    """What runs lose time on and get past, the costliest first."""
    unexplained: list[str]
    """Runs that the grader failed and no finding explains."""
    grader_misses: list[str]
    """Runs that the grader passed in spite of an unrecovered failure."""
    gaps: list[GapCount]
    counts: RunCounts
    traces: list[Assessment]
    """Every run in scope, most suspect first. Empty if they were not asked for."""
    suspect: int = 0
    """How many runs failed, or have no outcome and a risk of 0.4 or more."""
    suspect_unexplained: int = 0
    """How many of those have no cause."""
    doubtful_items: list[DoubtfulItem] = []
    problems: list[Problem] = []
    """What could not be read."""
    notices: list[str] = []
    """Choices that a scan made in reading, such as which score gave the outcomes."""
    already_known: int = 0
    """How many of a scan's runs the store held before it."""
    regraded: int = 0
    """How many of those it gave the opposite outcome."""

    @property
    def every_mode(self) -> list[Mode]:
        return [*self.modes, *self.one_offs, *self.test_faults, *self.friction, *self.rejected]

    def listed(self, *, with_one_offs: bool) -> list[Mode]:
        """As `--json` prints them."""
        return self.modes + self.one_offs * with_one_offs + self.friction + self.rejected
