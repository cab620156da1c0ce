"""What a probe found."""

from typing import Literal

from msgspec import Struct


class Probed(Struct, kw_only=True):
    """A cause that showed in probes."""

    slug: str
    title: str
    new: bool
    """No recorded run shows it."""
    probes: int
    under: list[str]
    """The perturbations that brought it out."""
    trace: str
    quote: str


class Probing(Struct, kw_only=True):
    found: list[Probed]
    probes: int
    calls: int
    errors: list[str]
    """One for each probe on which the target crashed or hung."""
    unfinished: int
    """Probes that ended on a call which the recording cannot answer."""
    dropped_requests: int
    stopped: Literal["budget", "nothing_new", "exhausted"]
