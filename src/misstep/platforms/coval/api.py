"""Coval's routes."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from misstep.core.errors import MisstepError
from misstep.core.times import stamp
from misstep.platforms.client import Client, Json, Notify, Page, pages
from misstep.platforms.service import Service, ServiceError, header_value, segment

Collection = Literal["simulated", "uploaded"]

COVAL = Service("Coval", "https://api.coval.dev/v1", "COVAL_API_URL", "COVAL_API_KEY", "x-api-key")
ID_FIELDS = {"simulated": "simulation_id", "uploaded": "conversation_id"}

_LARGEST_PAGES = {"simulated": 1000, "uploaded": 250}
_SMALL_PAGE = 100
_SPANS_PER_PAGE = 200
_LAST_SPAN_OFFSET = 100_000


def workspace_from(given: str | None) -> str | None:
    workspace = given if given is not None else os.environ.get("COVAL_WORKSPACE_ID") or None
    return None if workspace is None else header_value(workspace.strip(), "the workspace's id")


def filter_of(equal: dict[str, str], since: datetime | None = None, until: datetime | None = None) -> str:
    """Coval publishes no way to escape a quotation mark, so a value that holds one is refused.

    >>> filter_of({"run_id": "a OR b"}, since=datetime(2026, 3, 1))
    'run_id="a OR b" AND create_time>="2026-03-01T00:00:00.000Z"'
    """
    for name, value in equal.items():
        if not value.strip() or not value.isprintable() or '"' in value or "\\" in value:
            raise MisstepError(f"{value!r} cannot be a {name}: it is empty, or has a quote, backslash or control code.")
    if since and until and stamp(since) >= stamp(until):
        raise MisstepError("--since must be earlier than --until.")
    window = [f'create_time{sign}"{stamp(moment)}"' for sign, moment in ((">=", since), ("<", until)) if moment]
    return " AND ".join([*(f'{name}="{value}"' for name, value in equal.items()), *window])


class Coval:
    def __init__(self, url: str, workspace: str | None, on_notice: Notify | None = None) -> None:
        self.workspace = workspace
        self.client = Client(
            COVAL,
            url,
            headers={"X-Coval-Workspace-Id": workspace} if workspace else {},
            access=f"Is {workspace or 'the default'} the right workspace? --workspace names it.",
            on_notice=on_notice,
        )

    def close(self) -> None:
        self.client.close()

    def conversations(self, collection: Collection, filter: str, limit: int | None) -> Iterator[Json]:
        """Newest first, without transcripts."""
        size = min(_LARGEST_PAGES[collection], limit + 1) if limit else _LARGEST_PAGES[collection]
        path, key = f"/conversations/{collection}", f"{collection}_conversations"
        return _rows(self._pages(path, key, size, filter=filter, order_by="-create_time"))

    def conversation(self, collection: Collection, name: str) -> Json:
        reply = self.client.get(f"/conversations/{collection}/{segment(name)}")
        return self.client.field(reply, f"{collection}_conversation", Json)

    def metrics(self, collection: Collection, name: str) -> list[Json]:
        return list(_rows(self._pages(f"/conversations/{collection}/{segment(name)}/metrics", "metrics", _SMALL_PAGE)))

    def spans(self, name: str) -> list[Json]:
        found: list[Json] = []
        while len(found) <= _LAST_SPAN_OFFSET:
            reply = self.client.get(
                "/traces/spans", simulation_output_id=name, limit=_SPANS_PER_PAGE, offset=len(found)
            )
            rows, total = self.client.field(reply, "traces", list[Json]), self.client.field(reply, "total_spans", int)
            found += rows
            if len(found) >= total:
                break
            if not rows:
                raise ServiceError(f"Coval counts {total:,} spans, and gave only {len(found):,}.")
        return found

    def audio_address(self, collection: Collection, name: str) -> str:
        reply = self.client.get(f"/conversations/{collection}/{segment(name)}/audio")
        return self.client.field(reply, "audio_url", str)

    def annotations(self, conversation: str | None = None) -> Iterator[Page]:
        """Those that reviewers have completed."""
        wanted = {"simulation_output_id": conversation} if conversation else {"completion_status": "COMPLETED"}
        for page in self._pages("/review-annotations", "review_annotations", _SMALL_PAGE, filter=filter_of(wanted)):
            yield page._replace(rows=[row for row in page.rows if row.get("completion_status") == "COMPLETED"])

    def review_projects(self) -> Iterator[Json]:
        return _rows(self._pages("/review-projects", "review_projects", _SMALL_PAGE))

    def review_project(self, name: str) -> Json:
        return self.client.field(self.client.get(f"/review-projects/{segment(name)}"), "review_project", Json)

    def create_review_project(self, request: Json) -> str:
        reply = self.client.write("/review-projects", request, idempotent=False)
        return self.client.field(self.client.field(reply, "review_project", Json), "id", str)

    def _pages(self, path: str, key: str, size: int, **query: str) -> Iterator[Page]:
        def fetch(token: str | None) -> Page:
            reply = self.client.get(path, **query, page_size=size, page_token=token)
            return Page(self.client.field(reply, key, list[Json]), str(reply.get("next_page_token") or ""))

        return pages(fetch, f"Coval's {path}")


def _rows(listing: Iterator[Page]) -> Iterator[Json]:
    return (row for page in listing for row in page.rows)
