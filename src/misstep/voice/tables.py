"""The sound of each call, in a form that a browser plays."""

from typing import NamedTuple

from misstep.store import Tables


class Playable(NamedTuple):
    media_type: str
    size: int


class RecordingStore(Tables):
    def put(self, key: int, media_type: str, body: bytes) -> None:
        """Within a transaction."""
        self._database.execute("INSERT OR REPLACE INTO recordings VALUES (?, ?, ?)", (key, media_type, body))

    def about(self, key: int | None) -> Playable | None:
        query = "SELECT media_type, length(body) FROM recordings WHERE trace = ?"
        row = self._database.execute(query, (key,)).fetchone()
        return Playable(*row) if row else None

    def read(self, key: int, start: int, end: int) -> bytes:
        with self._database.blobopen("recordings", "body", key, readonly=True) as body:
            body.seek(start)
            return body.read(end - start)

    def trace_names(self) -> dict[str, str]:
        """What a file may be named after, with the id of the trace meant: its own, or one that only its source used."""
        query = "SELECT source_id, id FROM traces GROUP BY source_id HAVING count(*) = 1"
        return dict(self._database.execute(query)) | dict(self._database.execute("SELECT id, id FROM traces"))
