"""How loud a channel is from moment to moment."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from misstep.voice.audio.decoding import RATE, Samples

FRAME = 64
FRAMES_PER_SECOND = RATE // FRAME
SILENCE = 1e-12

Power = NDArray[np.float64]
Mask = NDArray[np.bool_]

_SAMPLES_PER_BLOCK = FRAME * 4096


def frames(seconds: float) -> int:
    return round(seconds * FRAMES_PER_SECOND)


def ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


def blocks(samples: Samples) -> Iterator[Samples]:
    return (samples[start : start + _SAMPLES_PER_BLOCK] for start in range(0, len(samples), _SAMPLES_PER_BLOCK))


def power_of(samples: Samples) -> Power:
    """One value for each frame of 4 ms."""
    whole = samples[: len(samples) // FRAME * FRAME]
    means = [np.square(block, dtype=np.float64).reshape(-1, FRAME).mean(axis=1) for block in blocks(whole)]
    power: Power = np.concatenate(means) + SILENCE
    return power


def smoothed(power: Power, seconds: float) -> Power:
    width = frames(seconds) | 1
    return np.convolve(np.pad(power, width // 2, "edge"), np.full(width, 1 / width), "valid")


def held(power: Power, before: float, after: float) -> Power:
    """Each peak, spread over so many seconds before and after it."""
    padded = np.pad(power, (frames(after), frames(before)))
    peaks: Power = sliding_window_view(padded, frames(before) + frames(after) + 1).max(axis=1)
    return peaks


def floor_of(power: Power) -> float:
    return float(np.percentile(power, 10))


def loudness_of(power: Power) -> float:
    """The usual level of what stands out from the noise, or the noise's own where nothing does."""
    floor = floor_of(power)
    loud = power[power > max(floor * ratio(6), float(np.percentile(power, 99.5)) * ratio(-30))]
    return float(np.percentile(loud, 70)) if len(loud) else floor


def runs(mask: Mask, bridged: float = 0) -> list[tuple[int, int]]:
    """Where it holds, in frames, across any gap of up to `bridged` seconds.

    >>> runs(np.array([0, 1, 1, 0, 1, 0, 0, 0, 1], bool), bridged=0.004)
    [(1, 5), (8, 9)]
    """
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    apart = np.flatnonzero(starts[1:] - ends[:-1] > frames(bridged))
    return list(
        zip(
            [*starts[:1].tolist(), *starts[apart + 1].tolist()],
            [*ends[apart].tolist(), *ends[-1:].tolist()],
            strict=True,
        )
    )
