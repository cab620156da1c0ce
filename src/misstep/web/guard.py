"""Turn away what does not come from the user's own pages, and tell the browser to trust nothing else."""

from hashlib import sha256
from hmac import compare_digest
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from misstep.web.otlp_replies import refused

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    # With no-referrer, a browser would send our own forms with an Origin of null.
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_COOKIE = "misstep_token"


class Guard:
    def __init__(self, app: ASGIApp, *, host: str, token: str | None) -> None:
        self._app, self._names = app, {*_LOOPBACK, host, f"[{host}]"}
        self._token_hash = _hash_of(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        answer = self._from_elsewhere(request) or self._without_the_token(request)
        await (answer or self._app)(scope, receive, with_headers)

    def _from_elsewhere(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name, _, port = host.rpartition(":")
        # Another site can point its own name at this machine. It cannot know the token, so with one any name will do.
        if not self._token_hash and (name if port.isdecimal() else host) not in self._names:
            return _refusal(request, 403, "This app answers only to localhost. Any other name needs --token.")
        is_foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        changes = request.method not in ("GET", "HEAD")
        if is_foreign or (changes and request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")):
            return _refusal(request, 403, "A page from another site may not use this app.")
        return None

    def _without_the_token(self, request: Request) -> Response | None:
        if not self._token_hash:
            return None
        if request.method == "GET" and self._matches(_hash_of(request.query_params.get("token", ""))):
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
            path = request.scope["raw_path"].decode("latin-1").lstrip("/\\")
            response = RedirectResponse(f"/{path}{'?' * bool(rest)}{rest}", 303)
            # Lax, or a link from a chat would arrive without it. Other sites' forms are stopped by their Origin.
            response.set_cookie(_COOKIE, self._token_hash, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._matches(_hash_of(bearer)) or self._matches(request.cookies.get(_COOKIE, "")):
            return None
        advice = "This app needs its token. Add ?token=… to the address once, or send it as a bearer token."
        return _refusal(request, 401, advice, {"www-authenticate": "Bearer"})

    def _matches(self, token_hash: str) -> bool:
        return compare_digest(token_hash.encode(), (self._token_hash or "").encode())


def _refusal(request: Request, status: int, why: str, headers: dict[str, str] | None = None) -> Response:
    if request.scope["path"].startswith("/v1/"):
        return refused(request, status, why, headers)
    return PlainTextResponse(why, status, headers)


def _hash_of(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
