"""What a run did, without its text: small enough that thousands can be compared at once."""

from msgspec import Struct

from misstep.baseline.signs import Signs
from misstep.core.finding import Assessment, Finding
from misstep.facts.calls.move import Move, Scalar
from misstep.facts.ending.closing import Close


class Dimensions(Struct, frozen=True):
    """What kind of conversation it is."""

    intent: str
    tool_path: str
    language: str
    hand_off: str
    twin: str
    """Equal for near-duplicates."""
    invalid: bool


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
    dimensions: Dimensions | None = None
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
