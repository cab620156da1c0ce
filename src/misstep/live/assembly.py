"""Turn the traces that have gone quiet into stored runs."""

from collections.abc import Callable
from typing import NamedTuple

from misstep.core.errors import InputError, MisstepError
from misstep.core.problem import Problem
from misstep.core.trace import conversation_digest
from misstep.formats import LIVE_SOURCE, RELEASE, ModelCalls, Piece, ReadOptions, piece_of, run_of, with_scores_applied
from misstep.live.inbox import Arrival, Inbox
from misstep.live.intake import PATIENCE_SECONDS
from misstep.modes import Store
from misstep.scanning import Examiner, PackedRun, Terms, Writer

_TRACES_PER_ROUND = 50
_SECONDS_BETWEEN_CALLS_OF_A_RUN = 3600


class _Links(NamedTuple):
    """How a trace stands to the runs that are held."""

    run: int | None = None
    follows: str | None = None
    """The earlier call that it goes on from, if that has not come."""
    later: tuple[str, int] | None = None
    """The call that goes on from it, if that came first, with its run."""


class _Ready(NamedTuple):
    arrival: Arrival
    response: str | None
    links: _Links
    packed: PackedRun
    tag: str | None


class Assembly:
    def __init__(
        self, held: Store, examiner: Examiner, options: ReadOptions, tag: str | None, warn: Callable[[str], None]
    ) -> None:
        self._held, self._inbox, self._examiner = held, Inbox(held), examiner
        self._options, self._tag, self._warn = options, tag, warn

    def take_due(self, now: float) -> int:
        """Gives how many traces it dealt with. All is worked out before the write lock is taken: spans need it."""
        if not (due := self._inbox.due(now, _TRACES_PER_ROUND)):
            return 0
        self._examiner.take_rules(self._held)
        pieces = [(arrival, piece) for arrival in due if (piece := self._piece(arrival, now))]
        calls, ready = ModelCalls(), []
        for arrival, piece in sorted(pieces, key=lambda pair: pair[1].start):
            call = piece.assembled.lone_call
            if call and not calls.admit(call):
                self._inbox.put_off(arrival, None)
                continue
            # What may join another run has to see the runs before it in the store.
            may_join = bool(call or self._options.join_sessions)
            if prepared := self._prepared(arrival, piece):
                ready.append(prepared)
            if may_join:
                self._store(ready)
                ready = []
        self._store(ready)
        return len(due)

    def _piece(self, arrival: Arrival, now: float) -> Piece | None:
        deliveries = self._inbox.deliveries(arrival.id)
        try:
            piece = piece_of(deliveries)
        except Exception as error:
            # A missing extra is no fault of the trace, which waits for it.
            if isinstance(error, MisstepError) and not isinstance(error, InputError):
                raise
            self._give_up(arrival, error)
            return None
        if piece is None:
            self._inbox.put_off(arrival, None)
        elif not piece.has_root and now < arrival.last_at + PATIENCE_SECONDS:
            self._inbox.put_off(arrival, arrival.last_at + PATIENCE_SECONDS)
            return None
        return piece

    def _prepared(self, arrival: Arrival, piece: Piece) -> _Ready | None:
        links = self._links(arrival, piece)
        runs = [key for key in (links.run, links.later and links.later[1]) if key]
        others = (name for name in self._inbox.arrivals_of(runs) if name != arrival.id) if runs else ()
        deliveries = list(map(self._inbox.deliveries, others))
        try:
            pieces = [piece, *filter(None, map(piece_of, deliveries))]
            run = run_of(pieces, join_sessions=self._options.join_sessions)
            run = next(with_scores_applied([run], self._options, lambda _: None))
            return _Ready(
                arrival,
                piece.response,
                links,
                Writer(self._held).pack(run, self._examiner(run)),
                self._tag or str(run.metadata.get(RELEASE) or ""),
            )
        # One trace that cannot be analysed must not hold up all those behind it.
        except Exception as error:
            self._give_up(arrival, error)
            return None

    def _links(self, arrival: Arrival, piece: Piece) -> _Links:
        trace = piece.assembled.trace
        if known := self._inbox.trace_of(arrival.id):
            return _Links(known)
        if self._options.join_sessions and trace.session:
            key = self._held.key_of(trace.session)
            return _Links(key if key and self._inbox.arrivals_of([key]) else None)
        if piece.response is None:
            return _Links()
        since = arrival.last_at - _SECONDS_BETWEEN_CALLS_OF_A_RUN
        later = self._inbox.awaiting([piece.response, conversation_digest(trace.messages)], since)
        if response := piece.earlier_response:
            earlier = self._inbox.run_with_response(response)
            return _Links(earlier, None if earlier else response, later)
        previous = piece.previous_conversation()
        if previous and (earlier := self._inbox.run_with_conversation([previous], since)):
            return _Links(earlier, None, later)
        return _Links(self._inbox.run_with_conversation(piece.earlier_conversations(), since), previous, later)

    def _store(self, ready: list[_Ready]) -> None:
        if not ready:
            return
        with self._held.writing():
            for each in ready:
                self._store_one(each)

    def _store_one(self, ready: _Ready) -> None:
        arrival, response, (earlier, follows, later), packed, tag = ready
        terms = Terms(self._examiner, self._examiner.checked_with, tag, is_live=True)
        key, _ = Writer(self._held).add(packed, terms, over=earlier or (later[1] if later else None))
        if later:
            self._inbox.join(later[0], key)
            if later[1] != key:
                self._held.remove([later[1]])
        self._inbox.settle(arrival, key, response, follows)

    def _give_up(self, arrival: Arrival, error: Exception) -> None:
        """Its spans are kept, and another of them has it tried again."""
        why = error if isinstance(error, MisstepError) else f"a fault in misstep ({type(error).__name__}: {error})"
        problem = Problem(LIVE_SOURCE, None, f"trace {arrival.id} cannot be analysed: {why}")
        self._inbox.put_off(arrival, None)
        self._held.add_problem(problem)
        self._warn(problem.message)
