"""A step that may be where a failed run went wrong."""

from msgspec import Struct


class Suspect(Struct):
    step: int
    speaker: str
    confidence: float
    """Its share of the suspicion, from 0 to 1. The shares of all of a run's agent steps add up to 1."""
    quote: str
    why: str
