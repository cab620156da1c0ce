"""Sound files to a record of what is in them, and a copy that a browser plays."""

from collections.abc import Sequence
from contextlib import ExitStack
from hashlib import blake2b, file_digest
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from misstep.core.errors import InputError
from misstep.core.recording import Channel, Recording
from misstep.core.trace import digest
from misstep.voice.audio.activity import SMOOTHING, channel_of
from misstep.voice.audio.crosstalk import are_alike, echo_in
from misstep.voice.audio.decoding import RATE, Samples, decoded
from misstep.voice.audio.levels import blocks, power_of, smoothed

MEDIA_TYPE = "audio/ogg"

_COMPRESSION = 0.8
_PEAK = 0.9


class Heard(NamedTuple):
    recording: Recording
    playable: bytes


def digest_of(files: Sequence[Path]) -> str:
    digests = []
    for path in files:
        with path.open("rb") as file:
            digests.append(file_digest(file, blake2b).hexdigest())
    return digest(digests)


def listen(files: Sequence[Path]) -> Heard:
    """One file, or a file for the left channel and a file for the right that begin at the same moment."""
    with ExitStack() as stack:
        sources = [stack.enter_context(decoded(path)) for path in files]
        sides = [_distinct(source.channels) for source in sources]
        if len(sides) > 1 and any(len(side) > 1 for side in sides):
            raise InputError("a file for one side of a call must have one channel.")
        channels = _distinct([channel for side in sides for channel in side]) if len(sides) > 1 else sides[0]
        recording = Recording(
            duration=round(max(map(len, channels)) / RATE, 3),
            sample_rate=min(source.sample_rate for source in sources),
            digest=digest_of(files),
            channels=_activity(channels),
        )
        return Heard(recording, _playable(channels))


def _distinct(channels: list[Samples]) -> list[Samples]:
    return [max(channels, key=_peak)] if len(channels) == 2 and are_alike(*channels) else channels


def _peak(samples: Samples) -> float:
    return max(float(np.abs(block).max()) for block in blocks(samples))


def _activity(channels: list[Samples]) -> list[Channel]:
    powers = [power_of(samples) for samples in channels]
    levels = [smoothed(power, SMOOTHING) for power in powers]
    echoes = [echo_in(*levels), echo_in(*reversed(levels))] if len(levels) == 2 else [np.zeros_like(levels[0])]
    return list(map(channel_of, channels, powers, echoes))


def _playable(channels: list[Samples]) -> bytes:
    """Vorbis is small and quick to make, and a seek in it lands on the very sample."""
    gain, body = _PEAK / max(*map(_peak, channels), 0.03), BytesIO()
    with soundfile.SoundFile(
        body, "w", RATE, len(channels), "VORBIS", format="OGG", compression_level=_COMPRESSION
    ) as copy:
        for start in range(0, max(map(len, channels)), RATE):
            second = [channel[start : start + RATE] for channel in channels]
            length = max(map(len, second))
            copy.write(np.stack([np.pad(each, (0, length - len(each))) for each in second], axis=1) * gain)
    return body.getvalue()
