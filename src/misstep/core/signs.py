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
