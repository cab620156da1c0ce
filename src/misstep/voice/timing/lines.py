"""The messages that were spoken aloud, with where the transcript says that they lie."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from misstep.core.recording import LONGEST_CALL
from misstep.core.trace import Trace
from misstep.facts.speech.turns import Author, spoken
from misstep.facts.text.words import plain

FASTEST_CHARACTERS_PER_SECOND = 22

_SOUND_OF_A_DIGIT = 4
_FEWEST_POSITIONS = 3
_PLATFORMS = ("vapi", "retell", "elevenlabs", "livekit", "coval")
_ABOUT_SOUND = re.compile(
    r"(?:stereo_?)?recording(?:_?(?:url|path))?|audio_?(?:url|path|recording_path)", re.IGNORECASE
)


class Line(NamedTuple):
    step: int
    by_agent: bool
    words: str
    """Lower case, for patterns to match."""
    start: float | None
    end: float | None
    interrupted: bool = False
    """By the platform's account."""

    @property
    def size(self) -> int:
        """In letters, roughly as long as it takes to say."""
        return len(self.words) + _SOUND_OF_A_DIGIT * sum(map(str.isdigit, self.words))


def as_seconds(value: object) -> float | None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    # Wide enough for milliseconds that were given as seconds, and too narrow for a time of day.
    return float(value) if is_number and abs(value) < LONGEST_CALL * 1000 else None  # type: ignore[arg-type]


def read_lines(trace: Trace, authors: Sequence[Author]) -> list[Line]:
    return [
        Line(
            step=step,
            by_agent=author == "agent",
            words=words,
            start=as_seconds(message.metadata.get("start")),
            end=as_seconds(message.metadata.get("end")),
            interrupted=bool(message.metadata.get("interrupted")),
        )
        for step, (message, author) in enumerate(zip(trace.messages, authors, strict=True))
        if author in ("user", "agent")
        and not (message.metadata.get("keypad") or message.name == "sms")
        and (words := plain(" ".join(spoken(message))))
    ]


def are_positions(lines: Sequence[Line]) -> bool:
    """The offsets count messages: 0, 1, 2 and so on, quicker than the words could be said."""
    timed = [(line, line.start) for line in lines if line.start is not None]
    if len(timed) < _FEWEST_POSITIONS or not all(start.is_integer() for _, start in timed):
        return False
    (opening, first), (closing, last) = timed[0], timed[-1]
    # Calls and results have positions too, and one entry of the source may have become two steps.
    counts = first <= opening.step + 1 and len(timed) - 1 <= last - first <= closing.step - opening.step
    is_exact = len({start - line.step for line, start in timed}) == 1 and len(timed) > _FEWEST_POSITIONS
    return counts and (
        is_exact or sum(line.size for line, _ in timed[:-1]) > FASTEST_CHARACTERS_PER_SECOND * (last - first)
    )


def read_stated_length(trace: Trace) -> float:
    """The call's, in seconds: up to its last offset, or as long as its words take at the least."""
    offsets = (as_seconds(message.metadata.get(edge)) or 0 for message in trace.messages for edge in ("start", "end"))
    said = sum(len(message.content or "") for message in trace.messages if message.role in ("user", "assistant"))
    return max(said / FASTEST_CHARACTERS_PER_SECOND, *offsets, 0)


def is_voice_call(trace: Trace) -> bool:
    about = trace.metadata
    if trace.recording or about.get("has_audio") or any(_ABOUT_SOUND.fullmatch(key) and about[key] for key in about):
        return True
    if about.get("text_only") or (about.get("has_audio") is False and is_simulated(trace)):
        return False
    is_from_a_platform = bool(trace.source and trace.source.format in _PLATFORMS)
    if is_from_a_platform and str(about.get("call_type") or about.get("type")).lower().endswith("call"):
        return True
    offsets = (
        [as_seconds(message.metadata.get(edge)) for edge in (("start",) if is_from_a_platform else ("start", "end"))]
        for message in trace.messages
        if message.role == "user"
    )
    return any(None not in edges for edges in offsets)


def is_simulated(trace: Trace) -> bool:
    stated = trace.metadata.get("simulated")
    return stated if isinstance(stated, bool) else any(map(trace.metadata.get, ("persona_id", "simulation_id")))
