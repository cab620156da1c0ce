"""Send many requests: a few at a time, within a budget, and none of them twice.

The SDKs can retry, but each try may be billed and so has to be counted here first. Threads only send; all else happens
in the caller's thread, which owns the store.
"""

import queue
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from msgspec.structs import replace

from misstep.core.errors import ModelError
from misstep.core.jsontext import storable
from misstep.core.masking.gate import mask
from misstep.llm.chat import ModelOptions, Reply, Request, Spend
from misstep.llm.failures import Failure, NoConnection, Overflow, Transient, Unsupported
from misstep.llm.model import Model

K = TypeVar("K")

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 600
_GRACE = 2
_FAILURES_IN_A_ROW = 5
_POLL = 0.2
_SMALLEST_CUT_CONTEXT = 1000
_MOST_BYTES_PER_TOKEN = 10


class OverBudget(Exception):
    """The next call could pass the budget."""


class CallLog(Protocol):
    def reply(self, request: str) -> Reply | None: ...

    def spent(self) -> Spend: ...

    def reserve(self, most: Spend, fits: Callable[[Spend], bool]) -> int | None: ...

    def settle(self, reservation: int, spent: Spend, request: str, reply: Reply) -> None: ...

    def release(self, reservation: int) -> None: ...


@dataclass(eq=False)
class _Call(Generic[K]):
    key: K
    model: Model
    request: Request
    context: int
    tries: int = 0
    reservation: int = 0
    deadline: float = 0


class Dispatcher(Generic[K]):
    def __init__(self, log: CallLog, options: ModelOptions) -> None:
        self._log, self._options = log, options
        self._waiting: deque[_Call[K]] = deque()
        self._in_flight: list[_Call[K]] = []
        self._results: queue.Queue[tuple[_Call[K], Reply | Exception]] = queue.Queue()
        self._not_before: dict[Model, float] = {}
        self._connected: set[Model] = set()
        self._answered: set[Model] = set()
        self._failures: dict[Model, list[str]] = {}

    def run(
        self,
        requests: Iterable[tuple[K, Model, Request] | None],
        receive: Callable[[K, Reply | Failure], tuple[K, Model, Request] | None],
        on_interrupt: Callable[[int], None],
    ) -> None:
        """`receive` may give a further request, which goes ahead of those not yet begun."""
        source = filter(None, requests)
        try:
            while self._waiting or self._in_flight or self._queue(next(source, None)):
                for call, outcome in self._next_outcomes(source):
                    self._queue(receive(call.key, outcome), first=True)
        except (KeyboardInterrupt, ModelError) as error:
            if self._in_flight and isinstance(error, KeyboardInterrupt):
                on_interrupt(len(self._in_flight))
            # What is on its way has been paid for, so it is waited for and cached. A second Ctrl-C stops that.
            while self._in_flight:
                for call, result in self._finished():
                    self._account(call, result)
            raise

    def settled(self) -> Spend:
        """What has been spent, less what is only reserved for the calls in flight."""
        total, held = self._log.spent(), sum((c.model.most_for(c.request) for c in self._in_flight), Spend())
        cost = None if total.cost is None else max(total.cost - (held.cost or 0), 0)
        given, made = total.input_tokens - held.input_tokens, total.output_tokens - held.output_tokens
        return Spend(total.calls - held.calls, given, made, cost)

    def require_some_reply(self) -> None:
        for model, failures in self._failures.items():
            if failures and model not in self._answered:
                raise ModelError(f"{model.name} never answered. {failures[-1]}")

    def _queue(self, asked: tuple[K, Model, Request] | None, *, first: bool = False) -> bool:
        if asked:
            key, model, request = asked
            (self._waiting.appendleft if first else self._waiting.append)(_Call(key, model, request, model.context))
        return bool(asked)

    def _next_outcomes(self, source: Iterator[tuple[K, Model, Request]]) -> Iterator[tuple[_Call[K], Reply | Failure]]:
        while len(self._in_flight) < self._options.concurrency and (self._waiting or self._queue(next(source, None))):
            call = self._waiting[0]
            if not self._options.fresh and (cached := self._log.reply(call.model.key(call.request))):
                self._answered.add(call.model)
                yield self._waiting.popleft(), _unless_cut(call, cached)
            elif time.monotonic() < self._not_before.get(call.model, 0) or not self._start(call):
                break
        for call, result in self._finished() if self._in_flight or self._waiting else ():
            self._account(call, result)
            if outcome := self._outcome(call, result):
                yield call, outcome

    def _start(self, call: _Call[K]) -> bool:
        if call.model not in self._connected:
            call.model.backend.connect()
            self._connected.add(call.model)
        if (reservation := self._log.reserve(call.model.most_for(call.request), self._fits)) is None:
            # The calls in flight will mostly cost less than was reserved for them.
            if not self._in_flight:
                raise OverBudget
            return False
        call.reservation, call.deadline = reservation, time.monotonic() + self._options.timeout + _GRACE
        self._in_flight.append(self._waiting.popleft())
        threading.Thread(target=self._send, args=(call,), daemon=True).start()
        return True

    def _fits(self, total: Spend) -> bool:
        dollars, tokens = self._options.budget, self._options.budget_tokens
        return (dollars is None or (total.cost or 0) <= dollars) and (tokens is None or total.tokens <= tokens)

    def _send(self, call: _Call[K]) -> None:
        messages = [message | {"content": mask(message["content"])} for message in call.request.messages]
        try:
            reply = call.model.backend.send(replace(call.request, messages=messages))
            self._results.put((call, replace(reply, text=storable(reply.text))))
        except Exception as error:
            self._results.put((call, error))

    def _finished(self) -> Iterator[tuple[_Call[K], Reply | Exception]]:
        try:
            call, result = self._results.get(timeout=_POLL)
        except queue.Empty:
            # A function cannot be stopped and a server can drip for ever, so either is left behind.
            if not (late := [each for each in self._in_flight if time.monotonic() > each.deadline]):
                return
            call, result = late[0], Failure("It did not answer in time.", may_be_billed=True)
        if call in self._in_flight:
            self._in_flight.remove(call)
            yield call, result

    def _account(self, call: _Call[K], result: Reply | Exception) -> None:
        if isinstance(result, Reply):
            spent = call.model.spent_on(call.request, result)
            self._log.settle(call.reservation, spent, call.model.key(call.request), result)
        elif isinstance(result, ModelError) or (isinstance(result, Failure) and not result.may_be_billed):
            self._log.release(call.reservation)

    def _outcome(self, call: _Call[K], result: Reply | Exception) -> Reply | Failure | None:
        """None where it is to be tried again."""
        if isinstance(result, Reply | Overflow):
            self._answered.add(call.model)
            self._failures[call.model] = []
            return _unless_cut(call, result)
        if isinstance(result, ModelError):
            raise result
        if isinstance(result, Unsupported) or (isinstance(result, Transient) and self._backs_off(call, result)):
            self._waiting.appendleft(call)
            return None
        failure = Failure(mask(str(result) if isinstance(result, Failure) else f"{type(result).__name__}: {result}"))
        (failures := self._failures.setdefault(call.model, [])).append(str(failure))
        if isinstance(result, NoConnection):
            raise ModelError(str(failure))
        if len(failures) >= _FAILURES_IN_A_ROW:
            raise ModelError(f"{call.model.name} failed {len(failures)} times in a row. {failure}")
        return failure

    def _backs_off(self, call: _Call[K], failure: Transient) -> bool:
        if (failure.wait or 0) > _LONGEST_WAIT:
            raise ModelError(f"{call.model.name} asks for a wait of {failure.wait:,.0f} s. Run the command again then.")
        wait = _FIRST_WAIT * 2**call.tries * random.uniform(1, 1.5) if failure.wait is None else failure.wait
        call.tries += 1
        will_retry = call.tries <= self._options.retries
        if will_retry or failure.wait:
            # A limit is on the account, so every call to that model waits.
            self._not_before[call.model] = max(self._not_before.get(call.model, 0), time.monotonic() + wait)
        return will_retry


def _unless_cut(call: _Call[K], result: Reply | Overflow) -> Reply | Overflow:
    """Some local servers drop the start of a long prompt without a word, and only their count shows it."""
    if isinstance(result, Reply):
        counted = result.input_tokens or 0
        if not _SMALLEST_CUT_CONTEXT <= counted < call.request.size / _MOST_BYTES_PER_TOKEN:
            return result
        result = Overflow(f"The server read only {counted:,} tokens of it.", counted)
    result.assumed = call.context
    return result
