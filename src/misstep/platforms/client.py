"""JSON over HTTP, with retries and paging. The key goes to the platform's own address and nowhere else."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from time import sleep
from typing import IO, Any, NamedTuple, TypeVar

import httpx2
import msgspec

from misstep.core import jsontext
from misstep.core.hosts import is_loopback
from misstep.core.times import retry_after
from misstep.core.trace import digest
from misstep.platforms.service import Service, ServiceError

T = TypeVar("T")
Json = dict[str, Any]
Notify = Callable[[str], None]

TRIES = 5

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 120
_WAIT_WORTH_A_NOTE = 3
_TIMEOUT = httpx2.Timeout(60, connect=10)
_MOST_REDIRECTS = 3
_LARGEST_DOWNLOAD = 2 * 1024**3
_LONGEST_QUOTE = 300
# A shorter one is a stand-in for a server that needs none, and hiding it would damage ordinary words.
_SHORTEST_REAL_KEY = 8
_MOST_PAGES_WITH_NOTHING_NEW = 20


class Unavailable(ServiceError):
    """A fault that may pass. It is not known whether the platform acted on the request."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message, status)
        self.wait = wait


class Client:
    def __init__(
        self,
        service: Service,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        access: str = "",
        on_notice: Notify | None = None,
    ) -> None:
        """`access` says what to check, apart from the key, when access is refused."""
        self.name, self.url = service.name, url
        self._service, self._key, self._access = service, service.key(), access
        self._tell = on_notice or (lambda _: None)
        self._is_local = is_loopback(httpx2.URL(url).host)
        # They are put on each request to the platform, and never on the connection, which also fetches other addresses.
        self._own_headers = {**(headers or {}), service.key_header: service.key_prefix + self._key}
        # A proxy would see a key that is sent to loopback in the clear.
        self._http = httpx2.Client(headers={"User-Agent": "misstep"}, timeout=_TIMEOUT, trust_env=not self._is_local)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: str | int | None) -> Json:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self._retried(lambda: self._call("GET", path, is_read=True, params=given))

    def query(self, path: str, body: Json) -> Json:
        """A read that is sent as a POST."""
        return self._retried(lambda: self._call("POST", path, is_read=True, json=body))

    def write(self, path: str, body: Json, *, idempotent: bool) -> Json:
        tries = TRIES if idempotent else 1
        return self._retried(lambda: self._call("POST", path, is_read=False, json=body), tries)

    def download(self, address: str, file: IO[bytes]) -> None:
        """From a presigned address, which needs no key and gets none."""
        self._retried(lambda: self._download(address, file))

    def field(self, reply: Json, name: str, kind: type[T]) -> T:
        try:
            return msgspec.convert(reply.get(name), kind)
        except msgspec.ValidationError:
            raise ServiceError(f"{self.name}'s reply has no usable `{name}`. Is {self.url} its API?") from None

    def _retried(self, attempt: Callable[[], T], tries: int = TRIES) -> T:
        made = 0
        while True:
            made += 1
            try:
                return attempt()
            except httpx2.RequestError as error:
                why = self._quoted(str(error)) or type(error).__name__
                fault = Unavailable(f"the connection to {self.name} ({self.url}) failed: {why}")
            except Unavailable as error:
                fault = error
            if (fault.wait or 0) > _LONGEST_WAIT:
                raise ServiceError(f"{fault} It asks to be left for {fault.wait:,.0f} s.", fault.status)
            if made == tries:
                raise Unavailable(f"{fault}{f' It was tried {made} times.' * (made > 1)}", fault.status)
            wait = max(fault.wait or 0, _FIRST_WAIT * 2 ** (made - 1) * random.uniform(0.75, 1))
            if wait >= _WAIT_WORTH_A_NOTE:
                self._tell(f"{fault} Trying again in {wait:.0f} s.")
            sleep(wait)

    def _call(self, method: str, path: str, *, is_read: bool, **content: Any) -> Json:
        reply = self._http.request(method, f"{self.url}{path}", headers=self._own_headers, **content)
        asked = f"{method} {path}"
        if reply.next_request is not None and is_read and reply.next_request.method == "GET":
            # A large result may be handed over at a presigned address.
            with closing(self._open_without_key(str(reply.next_request.url))) as reply:
                reply.read()
            if reply.is_client_error or (reply.is_success and _is_html(reply)):
                raise self._redirected(asked)
        if 300 <= reply.status_code < 400:
            raise self._redirected(asked)
        if not reply.is_success:
            raise self._refusal(reply, asked)
        with suppress(ValueError):
            if isinstance(value := jsontext.loads(self._without_key(reply.text)), dict):
                return value
        what = "a web page" if _is_html(reply) else "something else"
        raise Unavailable(f"{self.name} answered {asked} with {what} and not JSON. Is {self.url} its API?")

    def _download(self, address: str, file: IO[bytes]) -> None:
        with closing(self._open_without_key(address)) as reply:
            if not reply.is_success or _is_html(reply):
                fault = Unavailable if reply.is_success or _may_pass(reply.status_code) else ServiceError
                raise fault(f"{reply.url.host} answered {reply.status_code}, and not with the file.")
            file.seek(0)
            file.truncate()
            for chunk in reply.iter_bytes():
                file.write(chunk)
                if file.tell() > _LARGEST_DOWNLOAD:
                    raise ServiceError(f"the file from {reply.url.host} is larger than 2 GB.")

    def _open_without_key(self, address: str) -> httpx2.Response:
        for _ in range(_MOST_REDIRECTS):
            request = self._http.build_request("GET", self._allowed(address))
            # Cookies are not kept apart by port, and one may stand for the key.
            request.headers.pop("Cookie", None)
            reply = self._http.send(request, stream=True)
            if reply.next_request is None:
                return reply
            reply.close()
            address = str(reply.next_request.url)
        raise ServiceError(f"an address that {self.name} gave redirects too often.")

    def _allowed(self, address: str) -> httpx2.URL:
        with suppress(httpx2.InvalidURL, UnicodeError):
            url = httpx2.URL(address)
            is_safe = (
                self._is_local and url.scheme in ("http", "https") if is_loopback(url.host) else url.scheme == "https"
            )
            if is_safe and url.host and self._without_key(address) == address:
                return url
        raise ServiceError(f"{self.name} gave an address that is not https or that holds the key. It was not opened.")

    def _redirected(self, asked: str) -> ServiceError:
        return ServiceError(
            f"{self.name} redirects {asked} to another address, where the key is not sent. "
            "If the API has moved, name it with --base-url."
        )

    def _refusal(self, reply: httpx2.Response, asked: str) -> ServiceError:
        status, key = reply.status_code, self._service.key_variable
        said = "a web page." if _is_html(reply) else self._quoted(_message_in(reply.text)) or "no reason given."
        text = f"{self.name} answered {status} to {asked}: {said}"
        if _may_pass(status):
            return Unavailable(text, status, retry_after(reply.headers.get("Retry-After", "")))
        advice = {
            401: f"The key in {key} is wrong or has expired.",
            403: f"Check what the key in {key} may use. {self._access}",
            404: f"Check that {self.url} is the API." if _is_html(reply) else self._access,
            412: self._access,
        }
        return ServiceError(f"{text} {advice.get(status, '')}".strip(), status)

    def _quoted(self, text: str) -> str:
        # The key goes first, as a cut could leave a part of it.
        line = " ".join(self._without_key(text).split())[:_LONGEST_QUOTE]
        return line if not line or line[-1] in ".!?" else f"{line}."

    def _without_key(self, text: str) -> str:
        if len(self._key) < _SHORTEST_REAL_KEY:
            return text
        return text.replace(self._key, "[secret]").replace(self._key.replace("/", "\\/"), "[secret]")


def _may_pass(status: int) -> bool:
    return status in (408, 429) or (status >= 500 and status != 501)


def _is_html(reply: httpx2.Response) -> bool:
    return "text/html" in reply.headers.get("Content-Type", "")


def _message_in(body: str) -> str:
    value = jsontext.loads_or_none(body)
    error = value.get("error", value) if isinstance(value, dict) else None
    if not isinstance(error, dict) or "message" not in error:
        return "a web page" if body.lstrip().startswith("<") else body
    details = error["details"] if isinstance(error.get("details"), list) else []
    more = [str(each["description"]) for each in details if isinstance(each, dict) and each.get("description")]
    return "; ".join([str(error["message"]).rstrip("."), *more])


class Page(NamedTuple):
    rows: list[Json]
    next: str | None


def pages(fetch: Callable[[str | None], Page], what: str, token: str | None = None) -> Iterator[Page]:
    """An empty page is not the end: only a missing token is."""
    tokens, contents, repeats = {token}, {digest([])}, 0
    while True:
        yield (page := fetch(token))
        if not (token := page.next):
            return
        if token in tokens:
            raise ServiceError(f"{what} gave the same page token twice, so it would never end.")
        repeats = repeats + 1 if (content := digest(page.rows)) in contents else 0
        if repeats == _MOST_PAGES_WITH_NOTHING_NEW:
            raise ServiceError(f"{what} gave {repeats} pages in a row with nothing new, and still did not end.")
        tokens.add(token)
        contents.add(content)
