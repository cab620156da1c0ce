"""The times at which both sides spoke."""

from typing import NamedTuple

from misstep.voice.timing.call import VoiceCall
from misstep.voice.timing.utterances import Utterance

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


def overlaps_in(call: VoiceCall) -> list[Overlap]:
    found: list[Overlap] = []
    latest: dict[bool | None, Utterance] = {}
    for each in call.utterances if call.sides else ():
        latest[each.by_agent] = each
        if len(latest) < 2 or (overlap := Overlap(latest[True], latest[False])).end <= overlap.start:
            continue
        # A caller who says "Wait", and goes on after a pause, has broken in once.
        if found and found[-1].agent is overlap.agent and each.line and found[-1].caller.line == each.line:
            overlap = overlap._replace(caller=each._replace(stretches=[*found.pop().caller.stretches, *each.stretches]))
        found.append(overlap)
    return found
