"""What a run did, without its text: small enough that thousands can be compared at once."""

from typing import Literal

from msgspec import Struct

from misstep.core.finding import Assessment, Finding
from misstep.core.signs import Signs
from misstep.core.summary import Portrait

Scalar = str | int | float | bool
State = Literal["ok", "empty", "error", "unanswered"]
Close = Literal["answer", "question", "promise", "surrender", "handoff", "silence", "open"]


class Move(Struct, kw_only=True, omit_defaults=True):
    """One call and what came of it."""

    step: int
    tool: str
    signature: str = ""
    """Equal for two calls that ask the same thing."""
    writes: bool = False
    """It changes something outside the agent's workspace."""
    in_workspace: bool = False
    """A command or a file edit. Its name and arguments say little about what it does."""
    programs: list[str] = []
    by_user: bool = False
    args: dict[str, Scalar | None] = {}
    """Each argument, with None for a value that is long or nested."""
    terms: dict[str, str] = {}
    """The short values under each key at any depth, with numbers spelled one way."""
    mentions: dict[str, list[str]] = {}
    """For a write, the values within each argument that is free text."""
    origins: dict[str, str] = {}
    """Where each identifier first appeared: `user`, `prompt`, `nowhere` or a tool's name."""
    after: list[str] = []
    """The tools that had already answered for one of its identifiers."""
    held: dict[str, Scalar] = {}
    """For a write, the fields of those answers, as `tool.field`."""
    confirmed: bool = False
    state: State = "ok"
    result_step: int = -1
    shape: str = ""
    fields: dict[str, Scalar] = {}
    figures: dict[str, float] = {}
    """The numbers at the top of its result."""

    @property
    def took_effect(self) -> bool:
        return self.writes and self.state != "error"

    @property
    def gist(self) -> tuple[str, ...]:
        """Equal for two calls that differ only in free text, case or order."""
        return self.tool, *sorted(f"{key}={value.lower()}" for key, value in self.terms.items())

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(f'{key}={value}' for key, value in self.terms.items())})"


class Reference(Struct, kw_only=True):
    """What the source says that the run should have done."""

    writes: list[Move] | None
    """None where it names no actions."""
    unsaid: list[str]
    """Its answers that the agent never gave."""


class Sketch(Struct, kw_only=True):
    moves: list[Move]
    close: Close
    last_word: int
    """The agent's last step."""
    handoff: int | None
    request: list[str]
    """The stems of what was asked."""
    answer: list[str]
    """The values in the final reply that the request did not give."""
    amounts: list[float]
    last_seen: list[int]
    """A sample of hashed words from the last results."""
    setup: dict[str, Scalar]
    measures: dict[str, float]
    behaviour: str
    """Equal for two runs that a grader has no reason to tell apart."""
    reference: Reference | None = None

    @property
    def own_moves(self) -> list[Move]:
        return [move for move in self.moves if not move.by_user]

    @property
    def effects(self) -> list[Move]:
        return [move for move in self.moves if move.took_effect]


class Examined(Struct, omit_defaults=True):
    """What one trace shows by itself, before it is set beside any other."""

    assessment: Assessment
    sketch: Sketch
    portrait: Portrait | None = None
    signs: Signs | None = None
    """These two only on their way to the store, which keeps them apart."""
    withheld: list[Finding] = []
    """What other agents' rules find in it. The run may yet turn out to be theirs."""

    @property
    def group(self) -> str:
        """Its task, or itself where it has none."""
        return self.assessment.siblings or self.assessment.digest

    @property
    def is_void(self) -> bool:
        """The test itself broke, so its outcome says nothing of the agent."""
        return self.assessment.fault is not None and self.assessment.fault.verdict == "harness_error"
