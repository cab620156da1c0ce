"""Each agent's stored baseline, what it was learned from, and whether it still holds."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from misstep.baseline.groups import GroupStore
from misstep.baseline.learning import Baseline
from misstep.core.code import code_digest
from misstep.store import LISTED, Tables, TraceStore, as_array

GROWTH_BEFORE_A_REFIT = 0.1
# In a smaller store a refit takes seconds, and the conclusions may as well be exact.
_FEWEST_RUNS_TO_WAIT = 5000


class Revision(NamedTuple):
    """How things stood for one agent."""

    code: str
    changed: int
    """The store's count of changes that call for a refit at once."""
    labels: int
    added: int
    """The store's count of runs added."""
    runs: int


class Refitted(NamedTuple):
    baseline: Baseline
    revision: Revision
    sample: list[int]
    """The keys of the runs that it was learned from."""


class BaselineStore(Tables):
    def __init__(self, store: TraceStore, labels_changed: Callable[[], int], groups: GroupStore) -> None:
        super().__init__(store)
        self._labels_changed, self._groups = labels_changed, groups

    def get(self, agents: Collection[str]) -> dict[str, Baseline]:
        """Without those that another release learned."""
        query = f"SELECT agent, body FROM baselines WHERE code = ? AND agent IN {LISTED}"
        rows = self._database.execute(query, (_code(), as_array(list(agents))))
        return {agent: decoded(self._packer.inflate(body)) for agent, body in rows}

    def put(self, refitted: Mapping[str, Refitted | None]) -> None:
        """Within a transaction. An agent that has gone has None."""
        for agent, each in refitted.items():
            self._database.execute("DELETE FROM baselines WHERE agent = ?", (agent,))
            if each:
                row = (agent, *each.revision, as_array(each.sample), self._packer.deflate(encoded(each.baseline)))
                self._database.execute("INSERT INTO baselines VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def learned_at(self) -> dict[str, Revision]:
        rows = self._database.execute(f"SELECT agent, {', '.join(Revision._fields)} FROM baselines")
        return {agent: Revision(*rest) for agent, *rest in rows}

    def now(self) -> dict[str, Revision]:
        changed, added = self._database.execute("SELECT changed, added FROM revisions").fetchone()
        labels = self._labels_changed()
        return {agent: Revision(_code(), changed, labels, added, runs) for agent, runs in self._groups.sizes().items()}

    def due(self, now: Mapping[str, Revision] | None = None, *, for_labels: bool = True) -> set[str]:
        """The agents that must be learned again, and those that have gone."""
        learned, now = self.learned_at(), now or self.now()
        is_large = sum(each.runs for each in learned.values()) >= _FEWEST_RUNS_TO_WAIT

        def is_stale(agent: str) -> bool:
            old, new = learned[agent], now[agent]
            if (old.code, old.changed) != (new.code, new.changed) or (for_labels and old.labels != new.labels):
                return True
            may_wait = old.runs * GROWTH_BEFORE_A_REFIT if is_large else 0
            return max(self._groups.added_since(agent, old.added), old.runs - new.runs) > may_wait

        return (learned.keys() ^ now.keys()) | set(filter(is_stale, learned.keys() & now.keys()))


def encoded(baseline: Baseline) -> bytes:
    # MessagePack, because JSON has no tuples as keys.
    return msgspec.msgpack.encode(baseline, enc_hook=np.ndarray.tolist)


def decoded(body: bytes) -> Baseline:
    return msgspec.msgpack.decode(body, type=Baseline, dec_hook=_array)


def _array(_: Any, values: list[float]) -> Any:
    return np.array(values)


def _code() -> str:
    return code_digest("core", "facts", "stats", "baseline")
