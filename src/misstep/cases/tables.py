"""Which cases have been frozen from which runs. The cases themselves live in the user's folder."""

from collections.abc import Sequence
from typing import NamedTuple

from misstep.store import Tables, transaction


class FrozenCase(NamedTuple):
    id: str
    trace: str
    mode: str
    folder: str
    expected: str


class CaseStore(Tables):
    def note(self, cases: Sequence[FrozenCase]) -> None:
        change = "INSERT OR REPLACE INTO cases SELECT :id, key, :mode, :folder, :expected FROM traces WHERE id = :trace"
        with transaction(self._database):
            self._database.executemany(change, [each._asdict() for each in cases])

    def all(self) -> list[FrozenCase]:
        query = "SELECT cases.id, traces.id, mode, folder, expected FROM cases JOIN traces ON trace = key ORDER BY 1"
        return list(map(FrozenCase._make, self._database.execute(query)))
