"""Put the spans of an export request on disk."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from misstep.core.errors import MisstepError, StoreBusyError
from misstep.formats import Encoding, Signal, split, unpacked
from misstep.live.inbox import Inbox
from misstep.modes import Store, open_store
from misstep.store import explained

LARGEST_REQUEST = 20 * 2**20
PATIENCE_SECONDS = 60
"""How long a trace waits for its root."""

_MOST_WAITING = 100_000
# Exporters give up on a request after ten seconds, and the answer must come before that.
_SECONDS_TO_WAIT_FOR_THE_STORE = 4


class TooLargeError(MisstepError):
    def __init__(self) -> None:
        super().__init__(
            f"the request is over {LARGEST_REQUEST // 2**20} MiB. Send fewer spans at a time: "
            "lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or a collector's send_batch_max_size."
        )


class Intake:
    """One thread writes, since SQLite would make several take turns anyway."""

    def __init__(self, store: Path, quiet: float, on_spans: Callable[[], None]) -> None:
        self._store, self._quiet, self._on_spans = store, quiet, on_spans
        self._writer = ThreadPoolExecutor(1, "intake")
        self._open = ExitStack()
        self._held: Store | None = None
        self._counted_at, self._waiting = 0.0, 0

    def take(self, body: bytes, signal: Signal, encoding: Encoding, *, is_packed: bool) -> Future[list[str]]:
        """Done once the spans are on disk. Gives the reason for each record that was not kept."""
        return self._writer.submit(self._take, body, signal, encoding, is_packed, time.monotonic())

    def close(self) -> None:
        self._writer.submit(self._open.close)
        self._writer.shutdown()

    def _take(self, body: bytes, signal: Signal, encoding: Encoding, is_packed: bool, since: float) -> list[str]:
        if (plain := unpacked(body, LARGEST_REQUEST) if is_packed else body) is None:
            raise TooLargeError
        deliveries, rejected = split(plain, signal, encoding)
        if deliveries:
            with explained(self._store):
                held = self._held = self._held or self._open.enter_context(open_store(self._store, create=True))
                self._on_spans()
                self._refuse_a_backlog(held)
                held.wait_for_writers(max(since + _SECONDS_TO_WAIT_FOR_THE_STORE - time.monotonic(), 0.1))
                patience = max(PATIENCE_SECONDS, self._quiet)
                Inbox(held).receive(deliveries, time.time(), quiet=self._quiet, patience=patience)
        return rejected

    def _refuse_a_backlog(self, held: Store) -> None:
        if time.monotonic() > self._counted_at + 1:
            self._counted_at, self._waiting = time.monotonic(), Inbox(held).waiting()
        if self._waiting >= _MOST_WAITING:
            raise StoreBusyError(f"{self._waiting:,} traces are waiting to be analysed. Send a sample of your traffic.")
