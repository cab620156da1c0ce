"""What the two SDKs have in common."""

import ipaddress
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from misstep.core.errors import ModelError
from misstep.llm.failures import NoConnection, Overflow, Transient, Unsupported, from_status


class Concessions:
    """The optional parts of a request that this server has refused."""

    def __init__(self) -> None:
        self._made: set[str] = set()
        self._lock = threading.Lock()

    def made(self) -> frozenset[str]:
        with self._lock:
            return frozenset(self._made)

    def make(self, part: str) -> None:
        with self._lock:
            self._made.add(part)


def checked_address(url: str) -> str:
    """As it may be shown: with no password or query."""
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise ModelError(f"{url} is not an address. Write one such as http://127.0.0.1:8080/v1.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def http_client(sdk: ModuleType, url: str) -> Any:
    """It follows no redirect, and uses a proxy only where TLS keeps the traces from it."""
    parts = urlsplit(url)
    may_tunnel = parts.scheme == "https" and not _is_local(parts.hostname or "")
    return sdk.DefaultHttpxClient(follow_redirects=False, trust_env=may_tunnel)


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return host == "localhost"


@contextmanager
def translated(
    sdk: ModuleType, address: str, concessions: Concessions, optional: Sequence[tuple[str, Sequence[str]]]
) -> Iterator[None]:
    """`optional` has each part of this request that could be left out, with the words by which a refusal names it."""
    try:
        yield
    except sdk.APITimeoutError:
        raise Transient(f"{address} did not answer in time.", may_be_billed=True) from None
    except sdk.APIConnectionError as error:
        cause = error.__cause__
        if type(cause).__name__ in ("ConnectError", "ProxyError", "UnsupportedProtocol"):
            raise NoConnection(f"cannot reach {address}: {cause}") from None
        raise Transient(f"{address} broke off its answer.", may_be_billed=True) from None
    except sdk.APIStatusError as error:
        body = str(error.body or error.message)
        failure = from_status(error.status_code, body, error.response.headers, address)
        if error.status_code in (400, 422, 500, 501) and not isinstance(failure, Overflow | ModelError):
            named = next((part for part, words in optional if any(word in body.lower() for word in words)), None)
            # Some servers say only that the request is bad.
            guessed = optional[-1][0] if optional and error.status_code < 500 and optional[-1][0] == "schema" else None
            if part := named or guessed:
                concessions.make(part)
                raise Unsupported(str(failure)) from None
        raise failure from None
    except (sdk.APIResponseValidationError, ValueError, TypeError, AttributeError, LookupError):
        raise Transient(f"{address} sent something that is no model's reply.", may_be_billed=True) from None


def count_or_none(usage: object, name: str) -> int | None:
    value = getattr(usage, name, None)
    return value if isinstance(value, int) and value > 0 else None
