"""A moment of a recording as a finding on a step."""

from misstep.core.hit import Hit
from misstep.core.recording import Timing, clock
from misstep.facts.view import Facts

_AGREES_WITHIN = 0.3


def hit_at(facts: Facts, step: int, timing: Timing, what: str, *, doubtful: bool = False) -> Hit:
    """`what` is a sentence, which the time range is put before."""
    explanation = f"{clock(timing.start)} to {clock(timing.end)}: {what}{_beside_the_spans(timing)}"
    quote = facts.quote_of(step) if facts.messages else ""
    return Hit(step, quote, explanation, doubtful=doubtful, timing=timing)


def _beside_the_spans(timing: Timing) -> str:
    if (logged := timing.span_latency) is None:
        return ""
    rest = timing.end - timing.start - logged
    if abs(rest) <= _AGREES_WITHIN:
        return f" The spans agree, with {logged:.1f} s."
    if rest < 0:
        return f" The spans give more, {logged:.1f} s, so they also cover time in which someone spoke."
    return f" The spans account for {logged:.1f} s, so {rest:.1f} s went on what they do not measure."
