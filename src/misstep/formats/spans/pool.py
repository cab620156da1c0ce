"""Gather the spans of each trace, wherever in the input they are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import msgspec

from misstep.core.errors import InputError
from misstep.core.mode import Problem
from misstep.formats.continuations import Continuations
from misstep.formats.reader import MISSHAPEN, Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.spans.assembler import assemble
from misstep.formats.spans.span import Span
from misstep.formats.spans.thread import links_of
from misstep.formats.spans.tree import ModelCalls
from misstep.formats.spool import Spool


@dataclass(slots=True)
class _Gathered:
    file: str
    line: int
    start: int = 2**63


class SpanReader(Reader):
    """A trace is complete only when the input ends, so spans wait in a temporary file and not in memory."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._waiting = Spool()
        self._traces: dict[str, _Gathered] = {}

    def spans(self, value: dict[str, Any]) -> Iterable[Span]:
        raise NotImplementedError

    def read(self, record: Record) -> Iterable[Found]:
        for span in self.spans(record.value):
            if not span.trace:
                raise InputError("a span has no trace id")
            gathered = self._traces.setdefault(span.trace, _Gathered(self.context.file, record.line))
            encoded = msgspec.json.encode(span)
            gathered.start = min(gathered.start, span.start or gathered.start)
            self._waiting.add(span.trace, encoded)
        return ()

    def close(self) -> Iterator[Found]:
        lone_calls, idle, calls = Continuations(), Counter[str](), ModelCalls()
        with closing(self._waiting) as waiting:
            for trace_id, gathered in sorted(self._traces.items(), key=lambda item: (item[1].start, item[0])):
                try:
                    assembled = assemble([msgspec.json.decode(span, type=Span) for span in waiting.records(trace_id)])
                except (InputError, *MISSHAPEN) as error:
                    self.context.report(
                        Problem(gathered.file, gathered.line, f"trace {trace_id[:40]} cannot be put together: {error}")
                    )
                    continue
                if assembled is None:
                    idle[gathered.file] += 1
                    continue
                found, call = Found(assembled.trace, gathered.line, gathered.file), assembled.lone_call
                if call is None:
                    yield found
                # With no span round the agent's loop, each model call is a trace, and so is its client's empty echo.
                elif calls.admit(call):
                    yield from lone_calls.add(found, assembled.asked, *links_of(call))
        yield from lone_calls.rest()
        for file, count in idle.items():
            self.context.report(
                Problem(file, None, f"traces with no model or tool call were passed over, {count} in all")
            )
