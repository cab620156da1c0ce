"""The ways in which one call can fail. What no other call would get past is a ModelError."""

import re
from collections.abc import Mapping

from misstep.core.errors import ModelError
from misstep.core.times import retry_after

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|prompt is too long|too many (?:input )?tokens|input.{0,30}too long", re.I
)
_LIMIT = re.compile(r"(?:n_ctx\W+|context (?:length|size|window)(?: is| of)?\W+|tokens > )(\d{3,8})", re.I)
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|spend(?:ing)?[ _]limit", re.I)
_ADVICE = {
    401: "Check the API key.",
    402: "Check the account's billing.",
    403: "Check what the API key may use.",
    404: "Check the model's name, and that --base-url is the API's root.",
    405: "Check that --base-url is the API's root.",
}
_LONGEST_MESSAGE = 300


class Failure(Exception):
    """Its text says why a run was not assessed."""

    def __init__(self, message: str, *, may_be_billed: bool = False) -> None:
        super().__init__(message)
        self.may_be_billed = may_be_billed


class Transient(Failure):
    def __init__(self, message: str, *, may_be_billed: bool = False, wait: float | None = None) -> None:
        super().__init__(message, may_be_billed=may_be_billed)
        self.wait = wait


class NoConnection(Transient):
    pass


class Unsupported(Failure):
    """The server refused an optional part of the request, which the next try leaves out."""


class Overflow(Failure):
    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit
        """The context that the server says it has."""
        self.assumed = 0
        """The context that the request was made for."""


def from_status(status: int, body: str, headers: Mapping[str, str], address: str) -> Failure | ModelError:
    said = f"{address} answered {status}: {' '.join(body.split())[:_LONGEST_MESSAGE]}"
    if 300 <= status < 400:
        return ModelError(
            f"{address} redirects to another address, and nothing was sent there. Name it with --base-url."
        )
    if status in _ADVICE or _OUT_OF_CREDIT.search(body):
        return ModelError(f"{said} {_ADVICE.get(status, _ADVICE[402])}")
    if status == 413 or (status != 429 and _TOO_LONG.search(body)):
        limit = _LIMIT.search(body)
        return Overflow(f"It is too long for the model. {said}", int(limit[1]) if limit else None)
    if status in (408, 409, 429) or status >= 500:
        # A gateway that gave up waiting does not stop the model behind it.
        return Transient(said, may_be_billed=status in (408, 502, 504, 524), wait=_retry_after(headers))
    return Failure(said)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", milliseconds := headers.get("retry-after-ms", "").strip()):
        return float(milliseconds) / 1000
    return retry_after(headers.get("retry-after", ""))
