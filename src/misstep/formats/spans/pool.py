"""Gather the spans of each trace, wherever in the input they are."""

import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import msgspec

from misstep.core.errors import InputError
from misstep.core.mode import Problem
from misstep.formats.continuations import Continuations
from misstep.formats.reader import MISSHAPEN, Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.spans.assembler import assemble
from misstep.formats.spans.span import Span


@dataclass(slots=True)
class _Gathered:
    file: str
    line: int
    start: int = 2**63
    offsets: "array[int]" = field(default_factory=lambda: array("Q"))


class SpanReader(Reader):
    """A trace is complete only when the input ends, so spans wait in a temporary file and not in memory."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._waiting: IO[bytes] | None = None
        self._traces: dict[str, _Gathered] = {}

    def spans(self, value: dict[str, Any]) -> Iterable[Span]:
        raise NotImplementedError

    def read(self, record: Record) -> Iterable[Found]:
        self._waiting = self._waiting or tempfile.TemporaryFile()  # noqa: SIM115 (closed when the input ends)
        for span in self.spans(record.value):
            if not span.trace:
                raise InputError("a span has no trace id")
            gathered = self._traces.setdefault(span.trace, _Gathered(self.context.file, record.line))
            encoded = msgspec.json.encode(span)
            gathered.start = min(gathered.start, span.start or gathered.start)
            gathered.offsets.append(self._waiting.tell())
            self._waiting.write(encoded + b"\n")
        return ()

    def close(self) -> Iterator[Found]:
        if self._waiting is None:
            return
        lone_calls, idle = Continuations(), Counter[str]()
        with self._waiting as waiting:
            for trace_id, gathered in sorted(self._traces.items(), key=lambda item: (item[1].start, item[0])):
                try:
                    assembled = assemble([_span_at(waiting, offset) for offset in gathered.offsets])
                except (InputError, *MISSHAPEN) as error:
                    self.context.report(
                        Problem(gathered.file, gathered.line, f"trace {trace_id[:40]} cannot be put together: {error}")
                    )
                    continue
                if assembled is None:
                    idle[gathered.file] += 1
                elif assembled.asked is None:
                    yield Found(assembled.trace, gathered.line, gathered.file)
                else:
                    # With no span round the agent's loop, each of its model calls is a trace of its own.
                    yield from lone_calls.add(Found(assembled.trace, gathered.line, gathered.file), assembled.asked)
        yield from lone_calls.rest()
        for file, count in idle.items():
            self.context.report(
                Problem(file, None, f"traces with no model or tool call were passed over, {count} in all")
            )


def _span_at(waiting: IO[bytes], offset: int) -> Span:
    waiting.seek(offset)
    return msgspec.json.decode(waiting.readline(), type=Span)
