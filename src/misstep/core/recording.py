"""What was heard in a call's recording. Checks read this, and never the sound."""

from itertools import pairwise
from typing import Annotated, Literal

from msgspec import Meta, Struct

LONGEST_CALL = 86_400

Seconds = Annotated[float, Meta(ge=0, le=LONGEST_CALL)]
Basis = Literal["given", "offsets", "turn_order"]


class Stretch(Struct, frozen=True, omit_defaults=True):
    """In seconds from the start of the recording."""

    start: Seconds
    end: Seconds
    cut: bool = False
    """It stops at full voice. So do the sentences of some synthetic voices."""

    @property
    def length(self) -> float:
        return self.end - self.start


class Channel(Struct, frozen=True, omit_defaults=True):
    speech: list[Stretch]
    sounds: list[Stretch] = []
    """Loud, and not speech: ringing, music or keypad tones."""

    def __post_init__(self) -> None:
        for stretches in (self.speech, self.sounds):
            if any(one > other for one, other in pairwise(t for each in stretches for t in (each.start, each.end))):
                raise ValueError("its stretches are not in order")


class Recording(Struct, frozen=True, kw_only=True):
    duration: Seconds
    sample_rate: int
    digest: str
    """Of the file that it was read from."""
    channels: Annotated[list[Channel], Meta(min_length=1, max_length=2)]
    """Left and right, or one that both sides are mixed in."""
    agent_channel: Literal[0, 1] | None = None
    decided_by: Basis | None = None

    @property
    def is_mixed(self) -> bool:
        return len(self.channels) == 1


class Timing(Struct, frozen=True, kw_only=True):
    """Where in the recording a finding lies."""

    start: float
    end: float
    unit: Literal["seconds"] = "seconds"
    boundary: str
    """What `start` and `end` were measured at."""
    span_latency: float | None = None
    """How long the same wait was according to the spans."""

    def __str__(self) -> str:
        return f"{self.start:.2f} to {self.end:.2f} {self.unit}, {self.boundary}"


def clock(seconds: float) -> str:
    """
    >>> clock(7.26), clock(119.97)
    ('0:07.3', '2:00.0')
    """
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
