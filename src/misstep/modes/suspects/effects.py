"""Cues from a step's calls: what they changed, and what went wrong with them."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from misstep.facts.calls.call import Call
from misstep.facts.coding.testing import changes_existing, edited_paths, is_test_path
from misstep.facts.values.extraction import identifiers
from misstep.modes.suspects.moves import Run, Sign

_SCRATCH = re.compile(r"(?:^|/)(?:(?:tmp|temp|scratch|debug)(?![a-z])|repro(?:duc|(?![a-z])))")
_MOST_FILES_TRIED = 12


def writes(run: Run) -> Iterator[Sign]:
    return (Sign(call.step, call.quote) for call in run.facts.writes)


def edits(run: Run) -> Iterator[Sign]:
    first: dict[str, Call] = {}
    for call in run.facts.calls:
        for path in edited_paths(call):
            if not is_test_path(path) and not _SCRATCH.search(path):
                first.setdefault(path, call)
    # New files are often scripts to try something, so they count only where nothing else was changed.
    tried = islice(first.items(), _MOST_FILES_TRIED)
    changed = (
        call for path, call in tried if not _creates(call, path) and changes_existing(run.facts.called, call, path)
    )
    if edit := next(changed, None) or next(iter(first.values()), None):
        yield Sign(edit.step, edit.quote)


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
        # The first identifier is taken as the record, since later ones are often shared, as a card's is.
        records = identifiers(call.written)[:1]
        if call.succeeded:
            last_write |= dict.fromkeys(records, call)
        elif call.failed and not run.facts.worked_later(call):
            yield from (Sign(last_write[r].step, last_write[r].quote) for r in records if r in last_write)


def _creates(call: Call, path: str) -> bool:
    return call.script is not None and path in call.script.created_paths()


def _went_wrong(call: Call) -> bool:
    return call.result is not None and (not call.succeeded or call.found_nothing)
