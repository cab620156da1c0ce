"""Cues from a step's calls: what they changed, and what went wrong with them."""

from collections.abc import Iterator
from itertools import pairwise

from misstep.facts.call import Call
from misstep.facts.suspects.moves import Run, Sign
from misstep.facts.values import identifiers


def writes(run: Run) -> Iterator[Sign]:
    return (Sign(call.step, call.quote) for call in run.facts.calls if call.writes)


def hands_off(run: Run) -> Iterator[Sign]:
    return (Sign(call.step, call.quote) for call in run.facts.calls[-1:] if call.role.purpose == "handoff")


def unmended_error(run: Run) -> Iterator[Sign]:
    for call in run.facts.calls:
        if _went_wrong(call) and not run.facts.worked_later(call):
            yield Sign(call.step, call.quote)
            return


def goes_on_without(run: Run) -> Iterator[Sign]:
    for move, following in pairwise(run.moves):
        if any(map(_went_wrong, move.calls)) and not following.calls and following.part == "work":
            yield Sign(following.step)


def blocks_later_write(run: Run) -> Iterator[Sign]:
    last_write: dict[str, Call] = {}
    for call in run.facts.writes:
        records = identifiers(call.written)[:1]
        if call.succeeded:
            last_write |= dict.fromkeys(records, call)
        elif call.failed and not run.facts.worked_later(call):
            yield from (Sign(last_write[r].step, last_write[r].quote) for r in records if r in last_write)


def _went_wrong(call: Call) -> bool:
    return call.result is not None and (not call.succeeded or call.found_nothing)
