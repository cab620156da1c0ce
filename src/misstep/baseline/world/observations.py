"""What a run shows of the agent's world. This is part of its features."""

from typing import Any

from msgspec import Struct

from misstep.facts.calls.move import Scalar

ANY_WRITE = "any"
"""The topic of a refusal that names no action."""

Fields = dict[str, Any]
"""A record with only its short values, and its lists of rows."""


class Change(Struct, kw_only=True, omit_defaults=True):
    """A write that went through."""

    step: int
    answered_at: int
    tool: str
    topics: list[str]
    """What it does, in the terms in which a refusal would speak of it."""
    before: Fields = {}
    beside: Fields = {}
    """The fields with few values in the other records that it names."""
    after: Fields = {}
    given: list[str] = []
    """The names of its arguments."""
    arguments: Fields = {}
    altered: dict[str, bool] = {}
    """The arguments for which the result has another value, and whether that went unsaid."""
    is_new: bool = False
    """An earlier write in the run made the record, or put it in this state, or it is under a day old."""

    @property
    def known(self) -> Fields:
        """What the agent had seen of all that the write names."""
        return self.beside | self.before


class Refusal(Struct, kw_only=True):
    """The agent said that something could not be done to a record, and did not do it."""

    topic: str
    record: str
    """Its id."""
    state: dict[str, Scalar]
    """The record's fields that have one of a few values."""
    cited: list[str]
    """Those of them that the agent gave as its reason."""


class Probe(Struct, kw_only=True, omit_defaults=True):
    """A check that said at some time in the run that something does not work."""

    step: int
    """Of the last time that it was made."""
    tool: str
    failure: str = ""
    """What it then said, if it still said no."""
    remedies: list[str] = []
    """Else what had been done since it first said no."""
    claim: str = ""
    """The words in which the agent called the work done although the check still said no."""


class Unserved(Struct, array_like=True):
    """A request on which the agent called no tool."""

    step: int
    """The reply with which it should have."""
    asked_for: list[str]
    """The stems of its questions."""


class Observations(Struct, kw_only=True, omit_defaults=True):
    changes: list[Change] = []
    refusals: list[Refusal] = []
    records: list[Fields] = []
    """A few that it looked up."""
    probes: list[Probe] = []
    unserved: Unserved | None = None
    passed: dict[str, str] = {}
    """The stems of a lone request that a call has as a value, each with the last tool that got it."""
    dropped: dict[str, str] = {}
    """Those that are in no call and not in the last results, each with its word."""
