"""What a run shows of which agent made it and of which task it was given. Words are kept only as hashes."""

from msgspec import Struct

PAIRS_KEPT = 48


class AgentSigns(Struct, frozen=True, order=True, omit_defaults=True):
    name: str = ""
    prompt: str = ""
    """A sample of the system prompt's pairs of words, each as four hex digits."""
    opening: str = ""
    """A digest of the system prompt's first words."""
    tools: tuple[str, ...] = ()
    """Those that it was given, else those that it used, with the other speakers of a team."""
    lists_tools: bool = False


class TaskSigns(Struct, frozen=True, order=True, array_like=True):
    asked: tuple[int, ...] = ()
    """The words of the first requests."""
    named: tuple[int, ...] = ()
    """The first identifiers that the user gave."""
    used: tuple[int, ...] = ()
    """The first identifiers in its calls."""


class Signs(Struct, frozen=True):
    agent: AgentSigns
    claim: str | None
    """Equal for runs with the same `task`, or else with the same system prompt and opening request."""
    task: TaskSigns
