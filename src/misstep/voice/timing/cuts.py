"""Speech that stopped before it was finished, though the other side gave it no reason to."""

import re
from collections.abc import Iterator
from statistics import median_low
from typing import NamedTuple

from misstep.core.recording import Timing
from misstep.voice.timing.call import VoiceCall
from misstep.voice.timing.lines import FASTEST_CHARACTERS_PER_SECOND, Line
from misstep.voice.timing.utterances import Utterance

_HUNG_UP = 0.3
_TIME_TO_YIELD = 1.5
_FEWEST_FOR_A_HABIT = 3
_SHORTEST_LINE_FOR_A_PACE = 20
_FEWEST_ENDS = 6
_SELDOM = 0.2
# Of the time that a line's words take: too little by itself, and too little where it also stops dead.
_FAR_SHORT, _SHORT = 0.6, 0.78
_LEAST_MISSING = 1.0
_FINISHED = re.compile(r"[.!?。？！؟।][\"'”)]*$")
_DANGLES = re.compile(r"(?:\w ?[-–—]|\b(?:the|an|and|or|but|of|your|our|my|because|than))$")


class Cut(NamedTuple):
    utterance: Utterance
    sign: str

    @property
    def timing(self) -> Timing:
        boundary = f"from the start of the {'agent' if self.utterance.by_agent else 'caller'}'s speech to its end"
        return Timing(start=self.utterance.start, end=self.utterance.end, boundary=boundary)


def cuts_in(call: VoiceCall, *, by_agent: bool) -> Iterator[Cut]:
    if not call.sides:
        return
    speaker = _Speaker(call, by_agent)
    others = [each for each in call.utterances if each.by_agent != by_agent and not each.assents]
    for own in speaker.utterances:
        if own.end < call.recording.duration - _HUNG_UP and (sign := speaker.sign_in(own)):
            # To stop for someone who has begun to speak is right.
            since = max(own.end - _TIME_TO_YIELD, own.start)
            if not any(each.start < own.end and each.end > since for each in others):
                yield Cut(own, sign)


class _Speaker:
    """Some voices end every sentence abruptly, and some transcripts have no full stops. Habits tell nothing."""

    def __init__(self, call: VoiceCall, by_agent: bool) -> None:
        self.utterances = [each for each in call.utterances if each.by_agent == by_agent]
        self._heard = {line: speech for line, speech in call.heard.items() if line.by_agent == by_agent}
        paces = [self._lasted(line) / line.size for line in self._heard if line.size >= _SHORTEST_LINE_FOR_A_PACE]
        self._pace = median_low(paces) if len(paces) >= _FEWEST_FOR_A_HABIT else 1 / FASTEST_CHARACTERS_PER_SECOND
        ends = [each.cut for own in self.utterances for each in own.stretches]
        self._fades = len(ends) >= _FEWEST_ENDS and sum(ends) <= 1
        unfinished = sum(not _FINISHED.search(line.words) for line in self._heard)
        # One of them may be the line in question.
        self._punctuates = len(self._heard) >= _FEWEST_FOR_A_HABIT and unfinished - 1 <= _SELDOM * len(self._heard)

    def sign_in(self, own: Utterance) -> str | None:
        is_abrupt, line = own.stretches[-1].cut, own.line
        if not line:
            return "it stops in the middle of a sound" if is_abrupt and self._fades else None
        if self._heard[line][-1].end != own.end:
            return None
        # Markup and links take no time to say.
        letters = sum(len(word) + 1 for word in line.words.split() if word[0].isalnum() and "/" not in word)
        lasted, due = self._lasted(line), letters * self._pace
        if line.interrupted:
            return "the platform marks it as interrupted"
        if self._punctuates and not _FINISHED.search(line.words) and (is_abrupt or _DANGLES.search(line.words)):
            return "it stops in the middle of a sentence"
        if lasted < (_SHORT if is_abrupt else _FAR_SHORT) * due and due - lasted > _LEAST_MISSING:
            return f"it lasts {lasted:.1f} s, where its words would take about {due:.1f} s"
        return None

    def _lasted(self, line: Line) -> float:
        return sum(each.length for each in self._heard[line])
