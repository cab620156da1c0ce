"""The times at which nobody spoke, and who was to speak next."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from misstep.core.recording import Stretch, Timing
from misstep.core.trace import Message
from misstep.voice.timing.call import VoiceCall, united
from misstep.voice.timing.cuts import cuts_in
from misstep.voice.timing.lines import as_seconds
from misstep.voice.timing.utterances import Utterance

_WHOSE = {True: "the agent's speech", False: "the caller's speech", None: "speech"}


class Wait(NamedTuple):
    start: float
    end: float
    before: Utterance
    after: Utterance | None
    """None where the recording ends in it."""
    between: Sequence[Message]
    """The steps after the one line, up to and with the other."""
    follows_a_cut: bool

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def is_response(self) -> bool:
        return self.before.by_agent is False and bool(self.after and self.after.by_agent)

    @property
    def span_latency(self) -> float | None:
        stated = [as_seconds(message.metadata.get("latency")) for message in self.between if not message.subagent]
        known = [seconds for seconds in stated if seconds is not None and seconds >= 0]
        return round(sum(known), 3) if known and self.after and self.after.by_agent else None

    @property
    def timing(self) -> Timing:
        opening = _WHOSE[self.before.by_agent] if self.start == self.before.end else "a sound"
        closing = "the start of a sound"
        if self.after is None:
            closing = "the end of the recording"
        elif self.end == self.after.start:
            closing = f"the start of {_WHOSE[self.after.by_agent]}"
        boundary = f"from the end of {opening} to {closing}"
        return Timing(start=self.start, end=self.end, boundary=boundary, span_latency=self.span_latency)


def waits_in(call: VoiceCall, messages: Sequence[Message]) -> Iterator[Wait]:
    """What comes before the first word is left out, since a recording may begin while the telephone rings."""
    sounds = united([each for channel in call.recording.channels for each in channel.sounds])
    if not call.utterances:
        return
    cut = {(side, each.utterance.end) for side in (True, False) for each in cuts_in(call, by_agent=side)}
    before = call.utterances[0]
    for after in (*call.utterances[1:], None):
        until = after.start if after else call.recording.duration
        if until > before.end:
            start, end = _longest_quiet(before.end, until, sounds)
            steps = (
                slice(before.line.step + 1, after.line.step + 1) if before.line and after and after.line else slice(0)
            )
            if after or end == until:
                yield Wait(start, end, before, after, messages[steps], (before.by_agent, before.end) in cut)
        if after and after.end > before.end:
            before = after


def awaited_in(wait: Wait) -> Literal["agent", "caller"] | None:
    """Who kept the other waiting. None where that cannot be told, or a pause was asked for by the caller."""
    before, after = wait.before, wait.after
    if before.by_agent is None or (after and after.by_agent is None):
        return None
    if not before.by_agent:
        return "agent" if _wants_an_answer(wait) else None
    goes_on = bool(after and after.by_agent and before.line and after.line == before.line)
    if after and after.by_agent and after.asks_if_there and not before.asks_to_wait:
        return "caller"
    is_at_work = any(message.tool_calls or message.role == "tool" for message in wait.between)
    if before.asks_to_wait or (after and (goes_on or wait.follows_a_cut or (is_at_work and after.by_agent))):
        return "agent"
    return "caller" if after and before.words.endswith("?") and not after.asks_if_there else None


def _wants_an_answer(wait: Wait) -> bool:
    before, after = wait.before, wait.after
    if before.asks_to_wait:
        return False
    if after is None:
        return bool(before.line) and not (before.leaves or before.assents)
    return bool(after.by_agent or after.asks_if_there or (before.words.endswith("?") and after.line != before.line))


def _longest_quiet(start: float, end: float, sounds: Sequence[Stretch]) -> tuple[float, float]:
    """Hold music and keypad tones are not silence."""
    within = (each for each in sounds if each.end > start and each.start < end)
    edges = [start, *(edge for each in within for edge in (max(each.start, start), min(each.end, end))), end]
    return max(list(pairwise(edges))[::2], key=lambda quiet: quiet[1] - quiet[0])
