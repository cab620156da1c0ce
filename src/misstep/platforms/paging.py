"""Follow a listing's tokens to its end, and notice when there would be none."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from misstep.core.trace import digest
from misstep.platforms.client import Json
from misstep.platforms.service import ServiceError

_MOST_BARREN_PAGES = 20


class Page(NamedTuple):
    rows: list[Json]
    next: str | None


def pages(fetch: Callable[[str | None], Page], what: str, token: str | None = None) -> Iterator[Page]:
    """An empty page is not the end: only a missing token is."""
    tokens, contents, barren = {token}, {digest([])}, 0
    while True:
        yield (page := fetch(token))
        if not (token := page.next):
            return
        if token in tokens:
            raise ServiceError(f"{what} gave the same page token twice, so it would never end.")
        barren = barren + 1 if (content := digest(page.rows)) in contents else 0
        if barren == _MOST_BARREN_PAGES:
            raise ServiceError(f"{what} gave {barren} pages in a row with nothing new, and still did not end.")
        tokens.add(token)
        contents.add(content)
