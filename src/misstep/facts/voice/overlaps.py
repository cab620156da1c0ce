"""The times at which both sides spoke."""

from collections.abc import Iterator
from typing import NamedTuple

from misstep.facts.voice.call import VoiceCall
from misstep.facts.voice.utterances import Utterance

# Nobody can hear that the other has begun, and hold back, in less.
_REACTION = 0.4


class Overlap(NamedTuple):
    agent: Utterance
    caller: Utterance

    @property
    def start(self) -> float:
        return max(self.agent.start, self.caller.start)

    @property
    def end(self) -> float:
        """Where the one stops, or before that if the other is just then drawing breath."""
        first, other = sorted(self, key=lambda each: each.end)
        return min(first.end, max((each.end for each in other.stretches if each.start < first.end), default=0))

    @property
    def agent_broke_in(self) -> bool:
        return self.agent.start - self.caller.start >= _REACTION

    @property
    def both_spoke_for(self) -> float:
        return sum(self.agent.seconds_within(each.start, each.end) for each in self.caller.stretches)


def overlaps_in(call: VoiceCall) -> Iterator[Overlap]:
    latest: dict[bool | None, Utterance] = {}
    for each in call.utterances if call.sides else ():
        latest[each.by_agent] = each
        if len(latest) == 2 and (overlap := Overlap(latest[True], latest[False])).end > overlap.start:
            yield overlap
