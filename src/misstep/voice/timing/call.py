"""A recording with the transcript laid over it, and which of its channels is the agent's."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

from misstep.core.recording import Basis, Recording, Stretch
from misstep.facts.view import Facts
from misstep.voice.timing.lines import Line, read_lines
from misstep.voice.timing.offsets import Fit, Sides, fit_of, place_by_offsets
from misstep.voice.timing.order import order_of
from misstep.voice.timing.utterances import Utterance, utterances_of

_BETTER_SHARE = 0.25
_BETTER_ORDER = 1.5


class VoiceCall:
    def __init__(self, recording: Recording, lines: Sequence[Line]) -> None:
        self.recording, self.lines = recording, lines
        channel = None if recording.is_mixed else recording.agent_channel
        self.sides = None if channel is None else sides_of(recording, channel)
        """None where the two speakers cannot be told apart."""

    @cached_property
    def fit(self) -> Fit | None:
        """None where the transcript has no offsets to go by."""
        if self.sides:
            return fit_of(self.lines, self.sides, self.recording.duration)
        either = dict.fromkeys((True, False), self._all_speech)
        return fit_of(self.lines, either, self.recording.duration, may_shift=False)

    @cached_property
    def utterances(self) -> list[Utterance]:
        """In the order in which they begin."""
        if not self.sides:
            return list(map(self._by_either, self._all_speech))
        placed = self._placed or {side: [None] * len(speech) for side, speech in self.sides.items()}
        found = (each for side, speech in self.sides.items() for each in utterances_of(speech, placed[side], side))
        return sorted(found, key=lambda each: each.start)

    @cached_property
    def heard(self) -> dict[Line, list[Stretch]]:
        """Each line that was found in the recording, with its speech."""
        pairs = [(each.line, each.stretches[0]) for each in self.utterances]
        if self.sides and self._placed:
            pairs = [pair for side, own in self.sides.items() for pair in zip(self._placed[side], own, strict=True)]
        found = defaultdict(list)
        for line, stretch in pairs:
            if line:
                found[line].append(stretch)
        return dict(found)

    def starts(self) -> dict[int, float]:
        """Where in the recording each step that was found in it begins."""
        return {line.step: speech[0].start for line, speech in self.heard.items()}

    def step_of(self, utterance: Utterance) -> int:
        """For speech that the transcript lacks, the step that was said last before it, or else a guess."""
        if utterance.line:
            return utterance.line.step
        if self.heard:
            earlier = (step for step, start in self.starts().items() if start <= utterance.start)
            return max(earlier, default=self.lines[0].step)
        own = [line for line in self.lines if utterance.by_agent in (None, line.by_agent)] or self.lines
        said = [each for each in self.utterances if each.by_agent == utterance.by_agent]
        share = sum(each.seconds_within(0, utterance.start + 0.5) for each in said) / sum(
            each.seconds_within(0, each.end) for each in said
        )
        sizes = list(accumulate(line.size for line in own))
        return own[min(bisect_right(sizes, share * sizes[-1]), len(own) - 1)].step if own else 0

    @cached_property
    def _placed(self) -> dict[bool, list[Line | None]] | None:
        if not self.sides or not self.lines:
            return None
        if (fit := self.fit) and fit.holds:
            return {side: place_by_offsets(self.lines, speech, side, fit) for side, speech in self.sides.items()}
        order = order_of(self.lines, self.sides)
        return {side: order.placed.get(side, []) for side in self.sides} if order.holds else None

    @cached_property
    def _all_speech(self) -> list[Stretch]:
        return united([each for channel in self.recording.channels for each in channel.speech])

    @cached_property
    def _timed(self) -> list[tuple[float, Line]]:
        if not (fit := self.fit) or not fit.holds:
            return []
        return sorted((fit.moment(line.start) - fit.tolerance, line) for line in self.lines if line.start is not None)

    def _by_either(self, stretch: Stretch) -> Utterance:
        at = bisect_right(self._timed, stretch.start, key=lambda each: each[0])
        line = self._timed[at - 1][1] if at else None
        return Utterance(line.by_agent if line else None, [stretch], line)


def united(stretches: Sequence[Stretch]) -> list[Stretch]:
    """
    >>> [(each.start, each.end) for each in united([Stretch(5, 6), Stretch(0, 3), Stretch(1, 2)])]
    [(0, 3), (5, 6)]
    """
    joined: list[Stretch] = []
    for each in sorted(stretches, key=lambda each: each.start):
        if joined and each.start <= joined[-1].end:
            joined[-1] = Stretch(joined[-1].start, max(joined[-1].end, each.end))
        else:
            joined.append(each)
    return joined


def call_in(facts: Facts) -> VoiceCall | None:
    """None for a run that has no recording."""
    return facts.once(_call_in) if facts.trace.recording else None


def _call_in(facts: Facts) -> VoiceCall:
    assert facts.trace.recording
    return VoiceCall(facts.trace.recording, read_lines(facts.trace, facts.authors))


def sides_of(recording: Recording, agent_channel: int) -> Sides:
    return {True: recording.channels[agent_channel].speech, False: recording.channels[1 - agent_channel].speech}


def agent_channel_of(recording: Recording, lines: Sequence[Line]) -> tuple[Literal[0, 1] | None, Basis | None]:
    """The transcript must fit clearly better one way round than the other."""
    if recording.is_mixed or not all(channel.speech for channel in recording.channels):
        return None, None
    ways = [sides_of(recording, channel) for channel in (0, 1)]
    left, right = (fit_of(lines, sides, recording.duration) for sides in ways)
    if left and right:
        # Turns alternate, so offsets that are moved by one turn may fit the wrong way round.
        lead = (left.share - bool(left.shift) * _BETTER_SHARE) - (right.share - bool(right.shift) * _BETTER_SHARE)
        if abs(lead) >= _BETTER_SHARE and (left if lead > 0 else right).holds:
            return 0 if lead > 0 else 1, "offsets"
    one, other = (order_of(lines, sides) for sides in ways)
    if abs(lead := other.cost - one.cost) >= _BETTER_ORDER and (one if lead > 0 else other).holds:
        return 0 if lead > 0 else 1, "turn_order"
    return None, None
