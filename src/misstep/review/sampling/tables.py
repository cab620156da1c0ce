"""The batches that have been drawn, each with the population that it was drawn from."""

from collections.abc import Sequence

from msgspec.structs import replace

from misstep.review.sampling.records import Draw
from misstep.store import Tables


class SampleStore(Tables):
    def add(self, request: str, draw: Draw, population: Sequence[str]) -> Draw:
        """Gives the batch that the store holds for the request, which is another's if that came first."""
        row = (request, self._packer.pack(draw), self._packer.pack(population))
        self._database.execute("INSERT OR IGNORE INTO samples VALUES (NULL, ?, ?, ?)", row)
        return self._draws("request = ?", request)[0]

    def find(self, request: str) -> Draw | None:
        return next(iter(self._draws("request = ?", request)), None)

    def all(self) -> list[Draw]:
        """The latest last. An import may bring older ones."""
        return sorted(self._draws("1"), key=lambda draw: draw.drawn_at)

    def request(self, number: int) -> str:
        return str(self._database.execute("SELECT request FROM samples WHERE number = ?", (number,)).fetchone()[0])

    def population(self, number: int) -> set[str]:
        (body,) = self._database.execute("SELECT population FROM samples WHERE number = ?", (number,)).fetchone()
        return self._packer.unpack(body, set[str])

    def _draws(self, condition: str, *values: object) -> list[Draw]:
        rows = self._database.execute(f"SELECT number, body FROM samples WHERE {condition} ORDER BY number", values)
        return [replace(self._packer.unpack(body, Draw), number=number) for number, body in rows]
