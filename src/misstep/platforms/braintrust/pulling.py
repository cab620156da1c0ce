"""Fetch Braintrust's rows into a folder, a file for each page. An unfinished pull goes on from its cursor."""

from collections.abc import Callable

from msgspec.structs import replace

from misstep.platforms.braintrust.api import Braintrust
from misstep.platforms.client import Json
from misstep.platforms.folder import Fetched, Folder
from misstep.platforms.service import ServiceError
from misstep.review import Population

_TRACES_PER_PAGE = 100


class Puller:
    def __init__(self, braintrust: Braintrust, folder: Folder, asked: Population, *, refresh: bool) -> None:
        self._braintrust, self._folder, self._asked = braintrust, folder, asked
        self._rows: set[str] = set()
        self._traces: set[str] = set()
        self._pages, self._limited = 0, False
        self._cursor = None if refresh else self._resume()

    def pull(self, object_id: str, on_progress: Callable[[int], None]) -> Fetched:
        asked, fault, resumed_at = self._asked, None, self._cursor
        size = min(_TRACES_PER_PAGE, asked.limit + 1) if asked.limit else _TRACES_PER_PAGE
        try:
            for page in self._braintrust.events(asked.collection, object_id, size, self._cursor):
                if rows := self._new(page.rows):
                    self._save(rows)
                self._cursor = None if self._limited else page.next
                if self._pages and (rows or not self._cursor):
                    self._folder.note(request=asked.request, pages=self._pages, cursor=self._cursor)
                on_progress(len(self._traces))
                if self._limited:
                    break
        except ServiceError as error:
            is_stale = error.status == 400 and resumed_at and resumed_at == self._cursor
            fault = ServiceError(f"{error} If its cursor has expired, --refresh starts again.") if is_stale else error
        population = replace(asked, pulled=len(self._traces), limited=self._limited, complete=not fault)
        return Fetched(population, [self._folder.path / _name(number) for number in range(self._pages)], fault)

    def _resume(self) -> str | None:
        progress = self._folder.progress
        if progress.get("request") != self._asked.request or not progress.get("cursor"):
            return None
        for number in range(progress["pages"]):
            if not self._new(self._folder.read(_name(number)).get("events", [])):
                self._rows, self._traces = set(), set()
                return None
        self._pages = progress["pages"]
        return str(progress["cursor"])

    def _new(self, rows: list[Json]) -> list[Json]:
        """A later page can repeat a row as it was before an update, so the first is kept."""
        kept = []
        for row in rows:
            name, trace = str(row.get("id")), str(row.get("root_span_id"))
            if trace not in self._traces and len(self._traces) == self._asked.limit:
                self._limited = True
            elif name not in self._rows:
                self._rows.add(name)
                self._traces.add(trace)
                kept.append(row)
        return kept

    def _save(self, rows: list[Json]) -> None:
        if not self._pages and self._folder.progress:
            # An earlier pull's pages stay until there is something to take their place.
            self._folder.note(cursor=None)
            for file in self._folder.path.glob("page-[0-9]*.json"):
                file.unlink()
        self._folder.write(_name(self._pages), {"events": rows})
        self._pages += 1


def _name(number: int) -> str:
    return f"page-{number + 1:06}.json"
