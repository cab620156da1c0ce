"""What the norms, the mined rules and the risk were last learned from, and whether that still holds."""

import sqlite3

from msgspec import Struct

from misstep.store.people import PeopleTables
from misstep.store.records import Packer

GROWTH_BEFORE_A_REFIT = 0.1
# Below this a refit takes seconds, and the conclusions may as well be exact.
_FEWEST_RUNS_TO_WAIT = 5000


class Fit(Struct, kw_only=True):
    changed: int = 0
    added: int = 0
    labels: int = 0
    runs: int = 0
    sample: list[int] = []
    """The keys of the runs that were learned from. The same runs teach the same again."""


class FitStore:
    def __init__(self, database: sqlite3.Connection, people: PeopleTables) -> None:
        self._database, self._people, self._packer = database, people, Packer()

    def last(self) -> Fit:
        (body,) = self._database.execute("SELECT fit FROM revisions").fetchone()
        return self._packer.unpack(body, Fit) if body else Fit()

    def now(self) -> Fit:
        """What a refit that began now would take in."""
        query = "SELECT changed, added, (SELECT count(*) FROM traces) FROM revisions"
        changed, added, runs = self._database.execute(query).fetchone()
        return Fit(changed=changed, added=added, labels=self._people.changes(), runs=runs)

    def settle(self, fit: Fit) -> None:
        self._database.execute("UPDATE revisions SET fit = ?", (self._packer.pack(fit),))

    def added_since(self) -> int:
        return int(self._database.execute("SELECT added FROM revisions").fetchone()[0]) - self.last().added

    def is_due(self, *, for_labels: bool = True) -> bool:
        last, (changed, added) = self.last(), self._database.execute("SELECT changed, added FROM revisions").fetchone()
        may_wait = last.runs * GROWTH_BEFORE_A_REFIT if last.runs >= _FEWEST_RUNS_TO_WAIT else 0
        has_new_labels = for_labels and self._people.changes() != last.labels
        return changed != last.changed or added - last.added > may_wait or has_new_labels
