"""Which channel is the agent's."""

from collections.abc import Sequence
from typing import Literal

from misstep.core.recording import Basis, Recording
from misstep.voice.timing.lines import Line
from misstep.voice.timing.offsets import Sides, fit_of
from misstep.voice.timing.order import order_of

_BETTER_SHARE = 0.25
_BETTER_ORDER = 1.5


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
