"""What each agent's norms, mined rules and risk were last learned from, and whether that still holds."""

import sqlite3
from collections.abc import Callable

from msgspec import Struct

from misstep.baseline.groups import GroupStore
from misstep.core.rule import Rule
from misstep.store import Packer

GROWTH_BEFORE_A_REFIT = 0.1
# Below this a refit takes seconds, and the conclusions may as well be exact.
_FEWEST_RUNS_TO_WAIT = 5000


class AgentFit(Struct, kw_only=True):
    added: int
    """The store's count of additions at the time."""
    runs: int
    sample: list[int]
    """The keys of the runs that were learned from. The same runs teach the same again."""
    proposals: list[Rule] = []


class Fit(Struct, kw_only=True):
    changed: int = 0
    labels: int = 0
    agents: dict[str, AgentFit] = {}


class FitStore:
    def __init__(self, database: sqlite3.Connection, labels_changed: Callable[[], int], groups: GroupStore) -> None:
        self._database, self._labels_changed, self._groups, self._packer = database, labels_changed, groups, Packer()

    def last(self) -> Fit:
        (body,) = self._database.execute("SELECT fit FROM revisions").fetchone()
        return self._packer.unpack(body, Fit) if body else Fit()

    def now(self) -> Fit:
        """What a refit that began now would take in, with no samples yet."""
        changed, added = self._database.execute("SELECT changed, added FROM revisions").fetchone()
        agents = {name: AgentFit(added=added, runs=runs, sample=[]) for name, runs in self._groups.sizes().items()}
        return Fit(changed=changed, labels=self._labels_changed(), agents=agents)

    def settle(self, fit: Fit) -> None:
        self._database.execute("UPDATE revisions SET fit = ?", (self._packer.pack(fit),))

    def due(self, *, for_labels: bool = True) -> set[str]:
        """The agents that must be learned again, and those that have gone."""
        last, now = self.last(), self.now()
        if now.changed != last.changed or (for_labels and now.labels != last.labels):
            return {*last.agents, *now.agents}
        due = last.agents.keys() ^ now.agents.keys()
        for name in last.agents.keys() & now.agents.keys():
            fit = last.agents[name]
            may_wait = fit.runs * GROWTH_BEFORE_A_REFIT if fit.runs >= _FEWEST_RUNS_TO_WAIT else 0
            if max(self._groups.added_since(name, fit.added), fit.runs - now.agents[name].runs) > may_wait:
                due.add(name)
        return due
