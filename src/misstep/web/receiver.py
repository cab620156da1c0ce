"""OTLP over HTTP."""

import asyncio
from collections import Counter
from collections.abc import Callable

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from misstep.core.errors import InputError, MisstepError, StoreBusyError, StoreError
from misstep.formats import Encoding, Signal
from misstep.live import LARGEST_REQUEST, Intake, TooLargeError
from misstep.web.otlp_replies import accepted, encoding_of, refused

_MOST_REQUESTS_AT_ONCE = 64
_MOST_BYTES_AT_ONCE = 4 * LARGEST_REQUEST
_SECONDS_TO_SEND_A_BODY = 60
_IS_PACKED = {"": False, "identity": False, "gzip": True, "x-gzip": True, "deflate": True}
# What is left is a missing extra, which no second try would mend.
_STATUSES = ((TooLargeError, 413), (InputError, 400), (StoreBusyError, 429), (StoreError, 503), (MisstepError, 415))


class Receiver:
    def __init__(self, intake: Intake, warn: Callable[[str], None]) -> None:
        self._intake, self._warn = intake, warn
        self._requests = self._bytes = 0

    def routes(self) -> list[Route]:
        async def traces(request: Request) -> Response:
            return await self._answer(request, "traces")

        async def logs(request: Request) -> Response:
            return await self._answer(request, "logs")

        async def elsewhere(request: Request) -> Response:
            return self._refuse(request, 404, "spans go to /v1/traces, and GenAI events to /v1/logs.")

        methods = ["GET", "POST", "PUT"]
        return [
            Route("/v1/traces", traces, methods=methods),
            Route("/v1/logs", logs, methods=methods),
            Route("/v1/{rest:path}", elsewhere, methods=methods),
            Route("/", elsewhere, methods=["POST"]),
        ]

    async def _answer(self, request: Request, signal: Signal) -> Response:
        if request.method != "POST":
            return refused(request, 405, "OTLP is sent here with POST.", {"allow": "POST"})
        if not (encoding := encoding_of(request)):
            return self._refuse(request, 415, "the Content-Type must be application/x-protobuf or application/json.")
        if (is_packed := _IS_PACKED.get(request.headers.get("content-encoding", "").strip().lower())) is None:
            return self._refuse(request, 415, "the Content-Encoding must be gzip, deflate or none.")
        try:
            rejected = await self._take(request, signal, encoding, is_packed)
        except MisstepError as error:
            return self._refuse(request, next(code for kind, code in _STATUSES if isinstance(error, kind)), str(error))
        except (ClientDisconnect, TimeoutError):
            return refused(request, 408, "the body did not arrive.")
        why = "; ".join(reason for reason, _ in Counter(rejected).most_common(3))
        if why and signal == "traces":
            self._warn(f"some spans were not kept: {why}")
        return accepted(encoding, signal, len(rejected), why)

    async def _take(self, request: Request, signal: Signal, encoding: Encoding, is_packed: bool) -> list[str]:
        body = bytearray()
        self._requests += 1
        try:
            async with asyncio.timeout(_SECONDS_TO_SEND_A_BODY):
                async for chunk in request.stream():
                    body += chunk
                    self._bytes += len(chunk)
                    if len(body) > LARGEST_REQUEST:
                        raise TooLargeError
                    if self._requests > _MOST_REQUESTS_AT_ONCE or self._bytes > _MOST_BYTES_AT_ONCE:
                        raise StoreBusyError("more is being sent at once than can be stored.")
            return await asyncio.wrap_future(self._intake.take(bytes(body), signal, encoding, is_packed=is_packed))
        finally:
            self._requests -= 1
            self._bytes -= len(body)

    def _refuse(self, request: Request, status: int, why: str) -> Response:
        """Exporters tend to fail quietly, so the terminal is told too."""
        self._warn(f"an export was answered with {status}: {why}")
        return refused(request, status, why, {"retry-after": "2"} if status in (429, 503) else None)
