"""A sound file of any kind and rate to samples at 16 kHz, a block at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from misstep.core.errors import InputError
from misstep.core.recording import LONGEST_CALL

RATE = 16_000

Samples = NDArray[np.float32]

_SECONDS_PER_BLOCK = 8
_RATES = range(4000, 384_001)
# Below this lie mains hum and rumble, and a telephone carries none of it.
_LOW_CUT = (70.0, 200.0)
_SHORTEST = 0.1


class Decoded(NamedTuple):
    channels: list[Samples]
    """Mapped from disk, so that a long call takes little memory."""
    sample_rate: int
    """The file's own."""


@contextmanager
def decoded(path: Path) -> Iterator[Decoded]:
    with TemporaryFile() as spool:
        try:
            with path.open("rb") as file, soundfile.SoundFile(file) as sound:
                _refuse_unusable(sound)
                rate, width = sound.samplerate, sound.channels
                spool.writelines(block.tobytes() for block in _resampled(sound))
        except soundfile.SoundFileError:
            why = "it is not WAV, FLAC, OGG or MP3 audio, or it is damaged. Convert it with: ffmpeg -i FILE call.wav"
            raise InputError(why if path.stat().st_size else "it is empty.") from None
        if spool.tell() < _SHORTEST * RATE * width * np.float32().nbytes:
            raise InputError("it holds no sound.")
        spool.flush()
        samples = np.memmap(spool, np.float32, "r").reshape(-1, width)
        yield Decoded([np.asarray(samples[:, channel]) for channel in range(width)], rate)


def channels_in(path: Path) -> int:
    """0 for a file that cannot be read."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            return int(sound.channels)
    except (OSError, soundfile.SoundFileError):
        return 0


def _refuse_unusable(sound: soundfile.SoundFile) -> None:
    if sound.channels > 2:
        raise InputError(f"it has {sound.channels} channels. Save the agent's and the caller's as a file of two.")
    if sound.samplerate not in _RATES:
        raise InputError(f"its sample rate, {sound.samplerate:,} Hz, is not one that speech is recorded at.")


def _resampled(sound: soundfile.SoundFile) -> Iterator[Samples]:
    """Each block is transformed with a second of its neighbours on either side, so that the joins leave no click."""
    rate = sound.samplerate
    pending = np.zeros((rate, sound.channels), np.float32)
    window = (_SECONDS_PER_BLOCK + 2) * rate
    for second in _seconds(sound):
        pending = np.concatenate([pending, second])
        if len(pending) >= window:
            yield _converted(pending[:window], rate)[RATE:-RATE]
            pending = pending[window - 2 * rate :]
    padded = np.pad(pending, ((0, -len(pending) % rate + rate), (0, 0)))
    yield _converted(padded, rate)[RATE : len(pending) * RATE // rate]


def _seconds(sound: soundfile.SoundFile) -> Iterator[Samples]:
    """A file that was cut short is read as far as it goes."""
    for number in range(LONGEST_CALL):
        try:
            block = sound.read(sound.samplerate, dtype="float32", always_2d=True)
        except soundfile.SoundFileError:
            if not number:
                raise
            return
        if not len(block):
            return
        # A float file may hold NaN, or be scaled as integers are.
        yield np.clip(np.nan_to_num(block), -(2.0**31), 2.0**31)
    raise InputError("it is more than a day long. Attach one call at a time.")


def _converted(block: Samples, rate: int) -> Samples:
    seconds, highest = len(block) // rate, min(rate, RATE) / 2
    spectrum = np.fft.rfft(block, axis=0)[: int(highest * seconds)]
    hertz = np.arange(len(spectrum)) / seconds
    passed = np.sin(np.interp(hertz, (*_LOW_CUT, 0.9 * highest, highest), (0, 1, 1, 0)) * np.pi / 2) ** 2
    return np.fft.irfft(spectrum * (passed * RATE / rate)[:, None], seconds * RATE, axis=0).astype(np.float32)
