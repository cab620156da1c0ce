"""Gather the spans of each trace, wherever in the input they are."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import msgspec

from misstep.core.errors import InputError
from misstep.core.problem import Problem
from misstep.core.trace import conversation_digest
from misstep.formats.continuations import Continuations
from misstep.formats.reader import MISSHAPEN, Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.spans.assembler import Assembled, assemble
from misstep.formats.spans.span import Span
from misstep.formats.spans.thread import links_of
from misstep.formats.spans.tree import ModelCalls, has_content
from misstep.formats.spool import Spool

_SECOND = 10**9
_MOST_SECONDS_OF_A_CALL = 3600


@dataclass(slots=True)
class _Gathered:
    file: str
    line: int
    start: int = 2**63
    files: list[str] = field(default_factory=list)


class SpanReader(Reader):
    """A trace is complete only when the input ends, so spans wait in a temporary file and not in memory."""

    tells_ties = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._waiting = Spool()
        self._traces: dict[str, _Gathered] = {}
        self._openings: dict[str | None, str] = {}

    def spans(self, value: dict[str, Any]) -> Iterable[Span]:
        raise NotImplementedError

    def read(self, record: Record) -> Iterable[Found]:
        for span in self.spans(record.value):
            if not span.trace:
                raise InputError("a span has no trace id")
            gathered = self._traces.setdefault(span.trace, _Gathered(self.context.file, record.line))
            if self.context.file not in gathered.files[-1:]:
                gathered.files.append(self.context.file)
                self.context.ties.part(self.context.file, span.trace)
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
                    continue
                self._tie_lone_call(call, assembled, gathered.files)
                # With no span round the agent's loop, each model call is a trace, and so is its client's empty echo.
                if calls.admit(call):
                    yield from lone_calls.add(found, assembled.asked, *links_of(call))
        yield from lone_calls.rest()
        for file, count in idle.items():
            self.context.report(
                Problem(file, None, f"traces with no model or tool call were passed over, {count} in all")
            )

    def _tie_lone_call(self, call: Span, assembled: Assembled, files: list[str]) -> None:
        """The calls of one run open alike, or name one another. An empty one may echo any call that is under way."""
        response, follows = links_of(call)
        asked = list(takewhile(lambda message: message.role != "assistant", assembled.trace.messages))
        opening = self._openings.get(follows) if follows else conversation_digest(asked)
        if response:
            opening = self._openings[response] = opening or response
        first = (call.start or 0) // _SECOND
        last = min((call.end or 0) // _SECOND, first + _MOST_SECONDS_OF_A_CALL)
        for file in files:
            if has_content(call):
                self.context.ties.part(file, opening, response, follows)
                self.context.ties.offer(file, *(f"second {second}" for second in range(first, last + 1)))
            else:
                self.context.ties.part(file, f"second {first}", response, follows, opening if follows else None)
