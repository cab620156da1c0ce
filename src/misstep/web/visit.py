"""One request, as a page or an action needs it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from misstep.core.errors import MisstepError
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.modes import Store, existing_store
from misstep.web.rendering import address, render

REVIEWER_COOKIE = "misstep_reviewer"
SCOPE_FIELDS = ("agent", "tag", "since", "until")

_LARGEST_NUMBER = 10**9


@dataclass
class Visit:
    request: Request
    fields: Sequence[tuple[str, str]]
    """Of the address, and of any form that was sent."""
    store: Path
    settings: Settings

    def raw(self, name: str) -> str:
        return next((value for key, value in self.fields if key == name), "")

    def text(self, name: str) -> str:
        return self.raw(name).replace("\r\n", "\n").strip()

    def every(self, name: str) -> list[str]:
        return [value for key, value in self.fields if key == name]

    def number(self, name: str) -> int | None:
        if not (text := self.text(name)):
            return None
        if not (text.isascii() and text.isdecimal() and len(text) < len(str(_LARGEST_NUMBER))):
            raise MisstepError(f"{name} is {text[:40]}, and must be a whole number.")
        return int(text)

    def moment(self, name: str) -> datetime | None:
        try:
            return datetime.fromisoformat(text) if (text := self.text(name)) else None
        except ValueError:
            raise MisstepError(f"{name} is {self.text(name)[:40]}, and must be a date such as 2026-03-01.") from None

    @property
    def scope(self) -> Scope:
        agent, tag = self.raw("agent") or None, self.raw("tag") or None
        return Scope(agent=agent, tag=tag, since=self.moment("since"), until=self.moment("until"))

    @property
    def reviewer(self) -> str | None:
        return unquote(self.request.cookies.get(REVIEWER_COOKIE, "")).strip() or None

    @property
    def is_scripted(self) -> bool:
        """The page's script sent the form, and keeps what was typed if it is refused."""
        return self.request.headers.get("accept") == "application/json"

    def held(self) -> AbstractContextManager[Store]:
        return existing_store(self.store, settings=self.settings)

    def page(self, template: str, /, **context: Any) -> Response:
        query = dict(self.request.query_params)
        shared = {
            "reviewer": self.reviewer,
            "path": self.request.url.path,
            "here": address(self.request.url.path, query) if self.request.method == "GET" else None,
            "query": query,
            "scoped": {name: query[name] for name in SCOPE_FIELDS if query.get(name)},
            "theme": self.request.cookies.get("misstep_theme", ""),
        }
        return HTMLResponse(render(template, shared | context))

    def go(self, to: str) -> Response:
        return JSONResponse({"go": to}) if self.is_scripted else RedirectResponse(to, 303)

    def go_back(self, otherwise: str) -> Response:
        """To the page that the form names, if that is one of ours."""
        back = self.text("back")
        is_ours = back.startswith("/") and back[1:2] not in ("/", "\\") and back.isprintable()
        return self.go(back if is_ours else otherwise)

    def refuse(self, why: str, status: int = 400) -> Response:
        why = why[:1].upper() + why[1:] if why.split(" ", 1)[0].isalpha() else why
        response = JSONResponse({"error": why}) if self.is_scripted else self.page("error.html", why=why)
        response.status_code = status
        return response
