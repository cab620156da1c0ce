"""What was pulled from a platform, and which runs each pull brought."""

from collections import defaultdict
from collections.abc import Sequence

from misstep.review.pulled import Population
from misstep.store import Tables, as_array, transaction

_AMONG = "id IN (SELECT value FROM json_each(?))"


class PullStore(Tables):
    def add(self, population: Population, traces: Sequence[str]) -> None:
        """A partial pull has a row of its own, so that it takes nothing from an earlier one that was whole."""
        partial = f"{population.request} in part"
        name = population.request if population.is_whole else partial
        with transaction(self._database):
            if population.is_whole:
                self._database.execute("DELETE FROM pulls WHERE request = ?", (partial,))
            self._database.execute(
                "INSERT INTO pulls VALUES (?, ?) ON CONFLICT (request) DO UPDATE SET body = excluded.body",
                (name, self._packer.pack(population)),
            )
            self._database.execute(
                f"INSERT OR IGNORE INTO pulled SELECT key, ? FROM traces WHERE {_AMONG}", (name, as_array(traces))
            )

    def behind(self, traces: Sequence[str]) -> list[Population]:
        """The pulls that brought any of these runs."""
        known, query = self._by_name(), f"SELECT DISTINCT pull FROM pulled JOIN traces ON trace = key WHERE {_AMONG}"
        return [known[name] for (name,) in self._database.execute(query, (as_array(traces),)) if name in known]

    def partial(self) -> list[tuple[Population, set[int]]]:
        """Each limited or unfinished pull, with its runs that no whole pull or later partial one brought too."""
        known = self._by_name()
        if all(each.is_whole for each in known.values()):
            return []
        best: dict[int, Population] = {}
        for key, name in self._database.execute("SELECT trace, pull FROM pulled"):
            if pull := known.get(name):
                best[key] = max(best.get(key, pull), pull, key=lambda each: (each.is_whole, each.at))
        runs = defaultdict(set)
        for key, pull in best.items():
            runs[pull].add(key)
        return [(pull, keys) for pull, keys in runs.items() if not pull.is_whole]

    def _by_name(self) -> dict[str, Population]:
        rows = self._database.execute("SELECT request, body FROM pulls ORDER BY rowid")
        return {name: self._packer.unpack(body, Population) for name, body in rows}
