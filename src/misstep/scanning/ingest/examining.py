"""Runs that were read in this process, to be examined and packed by the workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from misstep.core.trace import Trace
from misstep.formats import UnscoredError
from misstep.scanning.ingest.packing import Packed, Packing, batches
from misstep.scanning.processes import Workers

TASKS_WORTH_WORKERS = 6


class Examining(NamedTuple):
    packing: Packing
    workers: Workers
    on_unscored: Callable[[str], None] | None = None
    """If it is given, that no run has the score is told to it, and is no error."""

    def packed(self, traces: Iterable[Trace], *, others_are_scored: bool = False) -> Iterator[Packed]:
        def to_the_last() -> Iterator[Trace]:
            try:
                yield from traces
            except UnscoredError as error:
                if others_are_scored:
                    return
                if not self.on_unscored:
                    raise
                self.on_unscored(str(error))

        encoded = map(msgspec.json.encode, batches(to_the_last()))
        for _, packed in self.workers.map(self.packing.traces, encoded, worth_starting=TASKS_WORTH_WORKERS):
            assert packed
            yield packed
