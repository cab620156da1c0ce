"""A survey's numbers, counted over every run, where its words come from only some."""

from collections import Counter
from typing import NamedTuple

from misstep.core.taxonomy import Verdict
from misstep.core.trace import Outcome
from misstep.modes.summary import Tally


class Counted(NamedTuple):
    key: int
    id: str
    agent_id: str
    siblings: str | None
    agent: str | None
    model: str | None
    outcome: Outcome | None
    verdict: Verdict | None


class Census(NamedTuple):
    runs: int
    tallies: dict[str, Counter[Tally]]
    members: dict[str, list[Counted]]
    """By slug, most suspect first."""
    repeats: Counter[tuple[str, str | None, str | None]]
    """The runs of each task, agent and model."""
