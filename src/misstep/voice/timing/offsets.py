"""Place a transcript in a recording by its offsets, once they are shown to fit."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from misstep.core.recording import Stretch
from misstep.voice.timing.lines import Line, are_positions

Sides = Mapping[bool, Sequence[Stretch]]
"""The agent's speech under True, and the caller's under False."""

_TOLERANCE = 0.5
_ENOUGH = 0.7
_FEWEST_FOR_A_SHIFT = 3
_LINES_TRIED = 12
_SHIFTS_TRIED = 8
_LONGEST_SHIFT = 120
_SAME_BREATH = 1.0


class Fit(NamedTuple):
    """An offset, times `scale` and plus `shift`, is a moment of the recording."""

    share: float
    """Of the lines, those that begin where their speaker does."""
    shift: float = 0.0
    scale: float = 1.0
    tolerance: float = _TOLERANCE

    @property
    def holds(self) -> bool:
        return self.share >= _ENOUGH

    def moment(self, offset: float) -> float:
        return offset * self.scale + self.shift


def fit_of(lines: Sequence[Line], sides: Sides, duration: float, *, may_shift: bool = True) -> Fit | None:
    """The offsets as they are if they fit, else moved or rescaled. None where there are none to go by."""
    timed = [(line.start, line.by_agent) for line in lines if line.start is not None]
    if len({start for start, _ in timed}) < 2 or len(timed) * 2 < len(lines) or are_positions(lines):
        return None
    onsets = {by_agent: [each.start for each in speech] for by_agent, speech in sides.items()}
    # Some platforms round down to a whole second.
    rounded = all(start.is_integer() for start, _ in timed)

    def tried(shift: float, scale: float) -> Fit:
        fit = Fit(0, shift, scale, _TOLERANCE + 0.6 * (rounded and scale == 1))
        misses = [_miss(onsets[by], fit.moment(start)) for start, by in timed if fit.moment(start) < duration]
        hits = [miss for miss in misses if abs(miss) <= fit.tolerance]
        # A recording that was cut short fits as far as it goes. With a shift, that would fit anything.
        is_plain = not shift and len(hits) >= _FEWEST_FOR_A_SHIFT
        share = len(hits) / (len(misses) if is_plain else len(timed))
        return fit._replace(share=share, shift=shift + median(hits) if shift and hits else shift)

    plain = max(tried(0, 1), tried(0, 0.001), key=lambda fit: fit.share)
    if plain.holds or not may_shift or len(timed) < _FEWEST_FOR_A_SHIFT:
        return plain
    gaps = (round((onset - start) * 2) / 2 for start, by in timed[:_LINES_TRIED] for onset in onsets[by])
    likely = Counter(gap for gap in gaps if 0 < abs(gap) <= _LONGEST_SHIFT).most_common(_SHIFTS_TRIED)
    moved = (tried(shift, 1) for shift, _ in likely)
    # Among so many shifts one may fit by chance, so more is asked of it.
    return max((fit for fit in moved if fit.share > (1 + _ENOUGH) / 2), key=lambda fit: fit.share, default=plain)


def place_by_offsets(lines: Sequence[Line], speech: Sequence[Stretch], by_agent: bool, fit: Fit) -> list[Line | None]:
    """For each stretch of one speaker, the line that it is part of, if the transcript has it."""
    timed = sorted((fit.moment(line.start), line) for line in lines if line.start is not None)
    own = [(start, line) for start, line in timed if line.by_agent == by_agent]
    starts, others = [start for start, _ in own], [start for start, line in timed if line.by_agent != by_agent]
    placed: list[Line | None] = []
    for number, stretch in enumerate(speech):
        # A line that begins just after a stretch is over belongs to the next.
        if not (at := bisect_right(starts, min(stretch.start + fit.tolerance, stretch.end))):
            placed.append(None)
            continue
        start, line = own[at - 1]
        if line.end is not None and line.start is not None and line.end > line.start:
            is_within = stretch.start < fit.moment(line.end) + _TOLERANCE / 2
        else:
            is_within = bisect_right(others, start) >= bisect_left(others, stretch.start - fit.tolerance)
        goes_on = bool(placed) and placed[-1] is line and stretch.start - speech[number - 1].end < _SAME_BREATH
        placed.append(line if is_within or goes_on or stretch.start - start <= fit.tolerance else None)
    return placed


def _miss(onsets: Sequence[float], moment: float) -> float:
    at = bisect_left(onsets, moment)
    return min((onset - moment for onset in onsets[max(at - 1, 0) : at + 1]), key=abs, default=float("inf"))
