"""Line up two runs' calls."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile, zip_longest

from misstep.core.finding import Pair
from misstep.core.quotes import excerpt
from misstep.facts.calls.move import Move
from misstep.facts.calls.moves import bare_moves
from misstep.facts.view import Facts

_Row = tuple[Move | None, Move | None]

_WINDOW = 40
"""The most calls of a run that are matched at once, since difflib can take cubic time."""
_KEPT = 30


def side_by_side(run: Facts, sibling: Facts) -> list[Pair]:
    own, theirs = bare_moves(run), bare_moves(sibling)
    written = {
        id(move): excerpt(call.command or f"{call.name} {call.written}")
        for call, move in (*own.items(), *theirs.items())
    }
    return [
        Pair(
            step=left.step if left else None,
            call=written.get(id(left)),
            sibling_step=right.step if right else None,
            sibling_call=written.get(id(right)),
            same=bool(left and right and _is_same(left, right)),
        )
        for left, right in _aligned(list(own.values()), list(theirs.values()))
    ]


def _aligned(own: Sequence[Move], theirs: Sequence[Move]) -> Iterator[_Row]:
    """Long runs are cut at their landmarks, so that a detour of any length does not put them out of step."""
    cuts = _landmarks([*map(_key, own)], [*map(_key, theirs)]) if max(len(own), len(theirs)) > _WINDOW else []
    for (start, their_start), (end, their_end) in pairwise([(0, 0), *cuts, (len(own), len(theirs))]):
        yield from _by_windows(own[start:end], theirs[their_start:their_end])


def _landmarks(own: Sequence[Hashable], theirs: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The places of the longest series of calls that each run makes once, in the same order, as in patience diff."""
    counts, their_counts = Counter(own), Counter(theirs)
    places = {key: place for place, key in enumerate(theirs) if counts[key] == their_counts[key] == 1}
    ends: list[tuple[int, int]] = []
    before = {}
    for pair in ((place, places[key]) for place, key in enumerate(own) if key in places):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    series = ends[-1:]
    while series and (earlier := before[series[-1]]):
        series.append(earlier)
    return series[::-1]


def _by_windows(own: Sequence[Move], theirs: Sequence[Move]) -> Iterator[_Row]:
    """Only a window's first rows are kept, since its edge may cut a match in two."""
    start = their_start = 0
    while max(len(own) - start, len(theirs) - their_start) > _WINDOW:
        window = own[start : start + _WINDOW], theirs[their_start : their_start + _WINDOW]
        in_step = takewhile(lambda row: _key(row[0]) == _key(row[1]), zip(*window, strict=False))
        rows: Sequence[_Row] = list(in_step) or list(_rows(*window))
        for left, right in rows[:_KEPT]:
            start, their_start = start + (left is not None), their_start + (right is not None)
            yield left, right
    yield from _rows(own[start:], theirs[their_start:])


def _rows(own: Sequence[Move], theirs: Sequence[Move], *, by_tool: bool = False) -> Iterator[_Row]:
    """Equal calls are matched first, and between them the calls to one tool."""
    keys, their_keys = ([move.tool if by_tool else _key(move) for move in moves] for moves in (own, theirs))
    matcher = SequenceMatcher(None, keys, their_keys, autojunk=False)
    for verdict, start, end, their_start, their_end in matcher.get_opcodes():
        left, right = own[start:end], theirs[their_start:their_end]
        yield from zip_longest(left, right) if by_tool or verdict == "equal" else _rows(left, right, by_tool=True)


def _is_same(one: Move, other: Move) -> bool:
    has_long_values = None in (*one.args.values(), *other.args.values())
    return one.signature == other.signature or (_key(one) == _key(other) and not has_long_values)


def _key(move: Move) -> Hashable:
    return move.signature if move.in_workspace else move.gist
