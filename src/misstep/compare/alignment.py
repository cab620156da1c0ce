"""Line up two runs' calls."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from misstep.core.finding import Pair
from misstep.core.quotes import excerpt
from misstep.core.sketch import Move
from misstep.facts import Facts
from misstep.facts.moves import bare_moves

_Row = tuple[Move | None, Move | None]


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
        for left, right in _rows(list(own.values()), list(theirs.values()))
    ]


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
