"""Speech that stopped before it was finished, though the other side gave it no reason to."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from misstep.core.recording import Timing
from misstep.facts.voice.call import VoiceCall
from misstep.facts.voice.lines import Line
from misstep.facts.voice.utterances import Utterance

_HUNG_UP = 0.3
_TIME_TO_YIELD = 1.5
_FEWEST_LINES_FOR_A_PACE = 2
_SHORTEST_LINE_FOR_A_PACE = 20
_SHARE_HEARD = 0.6
_LEAST_MISSING = 1.2


class Cut(NamedTuple):
    utterance: Utterance
    sign: str

    @property
    def timing(self) -> Timing:
        boundary = (
            f"from the start of the {'agent' if self.utterance.by_agent else 'caller'}'s speech to where it stops"
        )
        return Timing(start=self.utterance.start, end=self.utterance.end, boundary=boundary)


def cuts_in(call: VoiceCall, *, by_agent: bool) -> Iterator[Cut]:
    if not call.sides:
        return
    others = [each for each in call.utterances if each.by_agent != by_agent and not each.assents]
    for own in (each for each in call.utterances if each.by_agent == by_agent):
        # To stop for someone who has begun to speak is right.
        gave_way = any(each.start < own.end and each.end > max(own.end - _TIME_TO_YIELD, own.start) for each in others)
        if not gave_way and own.end < call.recording.duration - _HUNG_UP and (sign := _sign(call, own)):
            yield Cut(own, sign)


def _sign(call: VoiceCall, own: Utterance) -> str | None:
    if own.stretches[-1].cut:
        return "it stops in the middle of a sound"
    if not (line := own.line) or call.heard[line][-1].end != own.end:
        return None
    if line.interrupted:
        return "the platform marks it as interrupted"
    lasted, due = _seconds_of(call, line), _time_to_say(call, line)
    if lasted < _SHARE_HEARD * due and due - lasted > _LEAST_MISSING:
        return f"it lasts {lasted:.1f} s, where its words would take about {due:.0f} s"
    return None


def _seconds_of(call: VoiceCall, line: Line) -> float:
    return sum(each.length for each in call.heard[line])


def _time_to_say(call: VoiceCall, line: Line) -> float:
    """At the pace of the speaker's other lines, or 0 with too few. Markup and links take no time."""
    others = (each for each in call.heard if each.by_agent == line.by_agent and each != line)
    paces = [_seconds_of(call, each) / each.size for each in others if each.size >= _SHORTEST_LINE_FOR_A_PACE]
    letters = sum(len(word) + 1 for word in line.words.split() if word[0].isalnum() and "/" not in word)
    return median(paces) * letters if len(paces) >= _FEWEST_LINES_FOR_A_PACE else 0
