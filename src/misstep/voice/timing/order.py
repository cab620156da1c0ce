"""Place a transcript in a recording with no offsets: by who speaks after whom, and for how long."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from misstep.core.recording import Stretch
from misstep.voice.timing.lines import Line
from misstep.voice.timing.offsets import Sides

_BEAM = 60
_MOST_SKIPPED = 3
_LINE_UNHEARD = 2.0
_SPEECH_UNWRITTEN = 1.0
_OUT_OF_TURN = 1.5
_ENOUGH = 0.6
# Added to both lengths before they are compared, since a short word may take twice as long and mean nothing.
_SLACK = 0.5


class Order(NamedTuple):
    placed: dict[bool, list[Line | None]]
    """For each side's stretches, the line that each is part of."""
    cost: float
    holds: bool


class _Piece(NamedTuple):
    stretch: Stretch
    by_agent: bool
    pause: float
    """Since the same speaker's last."""


class _Path(NamedTuple):
    cost: float
    reached: int
    """How many lines have been begun or passed over."""
    saying: tuple[int, int]
    """The line that the caller is in, and the agent. -1 before the first."""
    said: tuple[float, float]
    """For how many seconds so far."""
    choice: int
    earlier: "_Path | None"


def order_of(lines: Sequence[Line], sides: Sides) -> Order:
    pieces = sorted(
        (
            _Piece(each, by_agent, each.start - speech[number - 1].end if number else math.inf)
            for by_agent, speech in sides.items()
            for number, each in enumerate(speech)
        ),
        key=lambda piece: piece.stretch.start,
    )
    heard = sum(piece.stretch.length for piece in pieces)
    pace = heard / max(sum(line.size for line in lines), 1)
    search = _Search(lines, [line.size * pace for line in lines])
    paths = [_Path(0, 0, (-1, -1), (0, 0), -1, None)]
    for piece in pieces:
        best: dict[object, _Path] = {}
        for path in sorted(
            (after for before in paths for after in search.moves(before, piece)), key=lambda each: each.cost
        ):
            best.setdefault((path.reached, path.saying, round(path.said[piece.by_agent])), path)
        paths = list(best.values())[:_BEAM]
    last = min(paths, key=search.total)
    placed: dict[bool, list[Line | None]] = defaultdict(list)
    written = 0.0
    for piece, choice in zip(pieces, _choices(last), strict=True):
        placed[piece.by_agent].append(lines[choice] if choice >= 0 else None)
        written += piece.stretch.length * (choice >= 0)
    found = {line for side in placed.values() for line in side if line}
    return Order(placed, search.total(last), len(found) >= _ENOUGH * len(lines) and written >= _ENOUGH * heard)


def _choices(path: _Path) -> list[int]:
    choices = []
    while path.earlier:
        choices.append(path.choice)
        path = path.earlier
    return choices[::-1]


class _Search(NamedTuple):
    lines: Sequence[Line]
    lengths: Sequence[float]
    """How long each should take."""

    def moves(self, path: _Path, piece: _Piece) -> Iterator[_Path]:
        """A stretch is not in the transcript, or goes on with its speaker's line, or begins a later one."""
        side, length = piece.by_agent, piece.stretch.length
        current, said = path.saying[side], path.said[side]

        def then(cost: float, line: int, seconds: float) -> _Path:
            saying = (path.saying[0], line) if side else (line, path.saying[1])
            lasted = (path.said[0], seconds) if side else (seconds, path.said[1])
            return _Path(path.cost + cost, max(path.reached, line + 1), saying, lasted, line, path)

        yield path._replace(cost=path.cost + _SPEECH_UNWRITTEN * (0.3 + length), choice=-1, earlier=path)
        if current >= 0:
            is_out_of_turn = current + 1 < path.reached and piece.pause > 0.7
            cost = self._excess(current, said + length) - self._excess(current, said)
            yield then(cost + min(piece.pause, 2) / 3 + _OUT_OF_TURN * is_out_of_turn, current, said + length)
        for line in range(path.reached, min(path.reached + _MOST_SKIPPED + 1, len(self.lines))):
            if self.lines[line].by_agent == side:
                cost = self._shortfall(current, said) + self._excess(line, length)
                yield then(cost + _LINE_UNHEARD * (line - path.reached), line, length)

    def total(self, path: _Path) -> float:
        unheard = _LINE_UNHEARD * (len(self.lines) - path.reached)
        return path.cost + unheard + sum(map(self._shortfall, path.saying, path.said))

    def _excess(self, line: int, seconds: float) -> float:
        return 2 * max(math.log((seconds + _SLACK) / (self.lengths[line] + _SLACK)), 0)

    def _shortfall(self, line: int, seconds: float) -> float:
        """It counts for less than an excess, since a line may be cut off."""
        return 0 if line < 0 else 1.5 * max(math.log((self.lengths[line] + _SLACK) / (seconds + _SLACK)), 0)
