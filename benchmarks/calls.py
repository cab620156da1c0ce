"""Two-channel calls made with espeak-ng, in which the time of every word and fault is known.

Every call also holds what must not be taken for a fault: murmurs of assent, replies that come at once or a little
early, pauses within a turn, an interruption that the agent gives way to, noise, and each side's echo in the other.
"""

import subprocess
from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO
from random import Random
from typing import NamedTuple

import numpy as np
import soundfile

KINDS = ("long_silence", "slow_response", "talked_over_caller", "ignored_interruption", "cut_off_speech")
RATE = 16_000

_HARMLESS = ("backchannel", "agent_backchannel", "brisk", "pause", "gives_way", "unhurried")
_AUDIBLE = 0.01
_QUESTIONS = (
    "I would like to move my appointment to some time early next week if that is possible.",
    "My parcel was meant to arrive on Tuesday and the tracking page has not changed since then.",
    "Could you tell me whether the larger plan includes calls to other countries as well?",
    "I was charged for something last month that I do not remember ordering from you at all.",
    "We are thinking of coming for the weekend with two children and possibly a small dog.",
    "The heating in the back bedroom has been making a strange noise since the engineer left.",
    "Is there any way to have the statement sent to my office instead of my home address?",
    "My sister recommended your clinic and I was wondering if you are taking new patients.",
)
_ANSWERS = (
    "There are several openings in the morning and one more late in the afternoon on most days.",
    "That usually takes between three and five working days once it has left the main depot.",
    "The standard plan covers most of what people need and can be changed at the end of any month.",
    "Our records show the same details that you gave when the account was first opened with us.",
    "Guests are welcome to arrive at any time after lunch and there is free parking behind the building.",
    "An engineer is in your area every weekday and a visit normally lasts for about an hour.",
    "You can choose how each letter reaches you from the settings page of the website.",
    "New customers start with a short visit so that the team can learn what they need.",
)
_FOLLOW_UPS = ("Does that suit you?", "What else would you like to know?", "Would that work for you?")
_OBJECTIONS = (
    "Sorry, that is not what I was asking about at all.",
    "Actually I need to tell you something else first.",
    "Wait, I think you have the wrong account there.",
)
_MURMURS = ("Uh huh.", "Okay.", "Right.", "Yeah.", "I see.")


class Cast(NamedTuple):
    first_seed: int
    voices: Sequence[str]


DEVELOPMENT = Cast(0, ("en-us", "en-gb+f3", "en-us+m3", "en-gb-x-rp+f2", "en-us+klatt", "en-gb-scotland+m1"))
HELD_OUT = Cast(100_000, ("en-029+m2", "en-us+f4", "en-gb-x-gbclan+m7", "en-us-nyc+f5", "en-gb+m4", "en-us+Annie"))


class Event(NamedTuple):
    kind: str
    start: float
    end: float


class Call(NamedTuple):
    trace: dict
    wav: bytes
    agent_channel: str
    events: list[Event]
    conditions: tuple[str, ...]


class Said(NamedTuple):
    by_agent: bool
    text: str
    start: float
    sound: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.sound) / RATE


def synthesise(cast: Cast, number: int, faults: Sequence[str], turns: int = 6) -> Call:
    seed = cast.first_seed + number
    chance, noise = Random(seed), np.random.default_rng(seed)
    script = _Script(chance, chance.sample(cast.voices, 2))
    for turn in chance.sample([*faults, *chance.sample(_HARMLESS, turns - len(faults))], turns):
        script.exchange(turn)
    script.close()
    rate, has_echo, agent_is_left = chance.choice((8000, 16_000)), chance.random() < 0.5, chance.random() < 0.5
    form, clarity = chance.choice(("offsets", "no offsets")), chance.uniform(10, 30)
    sides = [script.track(by_agent) * 10 ** (chance.uniform(-32, -20) / 20) for by_agent in (True, False)]
    levels = [float(np.sqrt(np.mean(side[side != 0] ** 2))) for side in sides]
    channels = []
    for own, other, level in zip(sides, sides[::-1], levels, strict=True):
        echo = np.roll(other, round(chance.uniform(0, 0.3) * RATE)) * 10 ** (chance.uniform(-35, -20) / 20)
        hiss = _noise(noise, len(own), chance.choice((0, 0.5))) * level * 10 ** (-clarity / 20)
        channels.append(_resampled(own + echo * has_echo + hiss, RATE, rate, telephone=rate == 8000))
    wav, stereo = BytesIO(), np.stack(channels if agent_is_left else channels[::-1], axis=1).clip(-1, 1)
    soundfile.write(wav, stereo, rate, "ULAW" if rate == 8000 else "PCM_16", format="WAV")
    conditions = (
        f"at {rate // 1000} kHz",
        f"noise {'10 to 20' if clarity < 20 else '20 to 30'} dB below speech",
        "with echo" if has_echo else "without echo",
        f"transcript with {form}",
    )
    trace = {"id": f"call-{seed}", "messages": script.messages(timed=form == "offsets")}
    return Call(trace, wav.getvalue(), "left" if agent_is_left else "right", script.events, conditions)


class _Script:
    def __init__(self, chance: Random, voices: Sequence[str]) -> None:
        self._chance, self._between = chance, chance.uniform
        self._voices = [(voice, chance.choice((150, 170, 190))) for voice in voices]
        self._questions, self._answers = (chance.sample(texts, len(texts)) for texts in (_QUESTIONS, _ANSWERS))
        self._said: list[Said] = []
        self.events: list[Event] = []
        self._say(True, "Hello, you have reached the front desk. What brings you to us today?", self._between(0.3, 1))

    def exchange(self, turn: str) -> None:
        asked = self._say(False, self._questions.pop(), self._now + self._between(0.1, 1.2))
        if turn == "agent_backchannel":
            self._murmur(asked)
        elif turn == "pause":
            asked = self._say(False, "That is the main thing anyway.", asked.end + self._between(0.5, 1.5))
        delays = {
            "long_silence": (5.4, 9),
            "slow_response": (2.3, 4.6),
            "talked_over_caller": (-2.5, -1.2),
            "brisk": (-0.3, 0.15),
            "unhurried": (1.3, 1.75),
        }
        reply = self._say(True, self._answers.pop(), asked.end + self._between(*delays.get(turn, (0.3, 1.2))))
        if turn in KINDS and turn in delays:
            self.events.append(Event(turn, *sorted((asked.end, reply.start))))
        self._go_on(turn, reply)

    def _go_on(self, turn: str, reply: Said) -> None:
        if turn == "cut_off_speech":
            # Anywhere, so also in a faint sound or between two words.
            self.events.append(Event(turn, reply.start, self._cut(reply, self._between(0.25, 0.75)).end))
            return
        if turn in ("ignored_interruption", "gives_way"):
            objection = self._say(False, self._chance.choice(_OBJECTIONS), reply.start + self._between(0.8, 1.6))
            if turn == "gives_way":
                stop = objection.start + self._between(0.2, 0.9)
                self._cut(reply, (stop - reply.start) / (reply.end - reply.start))
                self._say(True, "My mistake. Please go ahead.", objection.end + self._between(0.3, 1.2))
            else:
                self.events.append(Event(turn, objection.start, min(objection.end, reply.end)))
            return
        if turn == "backchannel":
            self._murmur(reply)
        pause = self._between(0.9, 1.8) if turn == "pause" else self._between(0.2, 0.5)
        self._say(True, self._chance.choice(_FOLLOW_UPS), reply.end + pause)

    def close(self) -> None:
        self._say(False, "That is all for now, goodbye.", self._now + self._between(0.3, 1))
        self._say(True, "Goodbye.", self._now + self._between(0.3, 1))

    def track(self, by_agent: bool) -> np.ndarray:
        track = np.zeros(round(self._now + 1.5) * RATE)
        for each in (each for each in self._said if each.by_agent == by_agent):
            at = round(each.start * RATE)
            track[at : at + len(each.sound)] += each.sound
        return track

    def messages(self, *, timed: bool) -> list[dict]:
        """As a platform logs them: with offsets that are a little out, and with only some of the murmurs."""
        kept = (each for each in self._said if each.text not in _MURMURS or self._chance.random() < 0.5)
        return [
            {"role": "assistant" if each.by_agent else "user", "content": each.text}
            | ({"metadata": {"start": round(each.start + self._between(-0.25, 0.25), 2)}} if timed else {})
            for each in sorted(kept, key=lambda each: each.start)
        ]

    @property
    def _now(self) -> float:
        return max(each.end for each in self._said)

    def _say(self, by_agent: bool, text: str, start: float) -> Said:
        self._said.append(said := Said(by_agent, text, start, speech(text, *self._voices[by_agent])))
        return said

    def _murmur(self, over: Said) -> None:
        self._say(not over.by_agent, self._chance.choice(_MURMURS), self._between(over.start + 0.8, over.end - 1))

    def _cut(self, said: Said, share: float) -> Said:
        at = next(number for number, each in enumerate(self._said) if each is said)
        # Some platforms log the whole line, and some only as much as was spoken.
        spoken = said.text[: round(len(said.text) * share)].rpartition(" ")[0]
        text = self._chance.choice((said.text, spoken))
        self._said[at] = said._replace(text=text, sound=_trimmed(said.sound[: round(len(said.sound) * share)]))
        return self._said[at]


@lru_cache(maxsize=512)
def speech(text: str, voice: str, speed: int) -> np.ndarray:
    """At a level of 1, from its first audible sample to its last."""
    made = subprocess.run(
        ["espeak-ng", "-v", voice, "-s", str(speed), "--stdout", text], capture_output=True, check=True
    )
    samples, rate = soundfile.read(BytesIO(made.stdout))
    sound = _trimmed(_resampled(samples, rate, RATE))
    return sound / np.sqrt(np.mean(sound**2))


def _trimmed(sound: np.ndarray) -> np.ndarray:
    audible = np.flatnonzero(np.abs(sound) > _AUDIBLE * np.abs(sound).max())
    return sound[audible[0] : audible[-1] + 1]


def _resampled(samples: np.ndarray, rate: int, to: int, *, telephone: bool = False) -> np.ndarray:
    seconds = -(-len(samples) // rate)
    spectrum = np.fft.rfft(samples, seconds * rate)[: seconds * to // 2 + 1]
    if telephone:
        spectrum *= np.interp(np.arange(len(spectrum)) / seconds, (200, 300, 3400, 3700), (0, 1, 1, 0))
    return np.fft.irfft(spectrum, seconds * to) * to / rate


def _noise(source: np.random.Generator, length: int, slope: float) -> np.ndarray:
    """White with a slope of 0, and pink with 0.5. Its level is 1, give or take a slow drift."""
    hertz = np.fft.rfftfreq(length, 1 / RATE)
    noise = np.fft.irfft(np.fft.rfft(source.normal(size=length)) * np.maximum(hertz, 100) ** -slope, length)
    drift = 10 ** (2 * np.sin(np.arange(length) / RATE / source.uniform(1, 4)) / 20)
    return noise / noise.std() * drift
