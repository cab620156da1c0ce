"""Braintrust's routes."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from misstep.core.errors import MisstepError
from misstep.platforms.client import Client, Json, Notify, Page, pages
from misstep.platforms.service import Service, ServiceError, segment

BRAINTRUST = Service(
    "Braintrust", "https://api.braintrust.dev", "BRAINTRUST_API_URL", "BRAINTRUST_API_KEY", "Authorization", "Bearer "
)

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ROWS_PER_INSERT = 100
_BYTES_PER_INSERT = 3_000_000


class Braintrust:
    def __init__(self, url: str, on_notice: Notify | None = None) -> None:
        access = "Is it a key of the organisation that has this project?"
        self.client = Client(BRAINTRUST, url, access=access, on_notice=on_notice)

    def close(self) -> None:
        self.client.close()

    def find(self, kind: str, name: str, project_id: str | None = None) -> str:
        """The id of a project or an experiment, from its id or its name."""
        if not name.strip():
            raise MisstepError(f"the {kind}'s name is empty.")
        if _UUID.fullmatch(name):
            return name.lower()
        reply = self.client.get(f"/{kind}", **{f"{kind}_name": name}, project_id=project_id)
        named = [each for each in self.client.field(reply, "objects", list[Json]) if each.get("name") == name]
        ids = [self.client.field(each, "id", str) for each in named]
        if not ids:
            raise ServiceError(f"Braintrust has no {kind} named {name} that this key may read. Check the name and key.")
        if len(ids) > 1:
            raise ServiceError(f"{len(ids)} {kind}s are named {name}. Give the id of one: {', '.join(ids[:5])}.")
        return ids[0]

    def events(self, kind: str, object_id: str, traces_per_page: int, cursor: str | None = None) -> Iterator[Page]:
        """Newest first. Only the POST form of the route takes a cursor."""

        def fetch(token: str | None) -> Page:
            body = {"limit": traces_per_page, **({"cursor": token} if token else {})}
            reply = self.client.query(f"/{segment(kind)}/{segment(object_id)}/fetch", body)
            return Page(self.client.field(reply, "events", list[Json]), str(reply.get("cursor") or ""))

        return pages(fetch, "Braintrust", cursor)

    def dataset(self, project_id: str, name: str, about: Json) -> Json:
        """It is created unless the project has one of that name."""
        return self.client.write("/dataset", {"project_id": project_id, "name": name} | about, idempotent=True)

    def insert(self, kind: str, object_id: str, rows: Iterable[Json]) -> None:
        """Each row has an id, so sending it twice does no harm."""
        for batch in _batches(rows):
            path = f"/{segment(kind)}/{segment(object_id)}/insert"
            taken = self.client.field(self.client.write(path, {"events": batch}, idempotent=True), "row_ids", list[str])
            if len(taken) != len(batch):
                raise ServiceError(f"Braintrust took {len(taken)} of {len(batch)} rows.")


def _batches(rows: Iterable[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for row in rows:
        own = len(msgspec.json.encode(row))
        if batch and (len(batch) == _ROWS_PER_INSERT or size + own > _BYTES_PER_INSERT):
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += own
    if batch:
        yield batch
