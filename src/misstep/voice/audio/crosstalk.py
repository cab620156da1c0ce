"""What one channel holds of the other: a copy of all of it, or an echo."""

import numpy as np

from misstep.voice.audio.decoding import Samples
from misstep.voice.audio.levels import SILENCE, Power, blocks, floor_of, frames, held, loudness_of, ratio

_ALIKE = 0.97
_LONGEST_DELAY = 0.8
_STEP = frames(0.032)
_FEWEST_STEPS = 25
_FOLLOWS = 0.3
_LOUDEST_ECHO = ratio(-3)
# An echo is coloured by the line and the room, so some sounds come back louder than the rest.
_MARGIN = ratio(7)


def are_alike(left: Samples, right: Samples) -> bool:
    """One signal twice, at whatever gain and through whatever codec."""
    products = np.zeros((2, 2))
    for pair in zip(blocks(left), blocks(right), strict=False):
        both = np.array(pair, np.float64)
        products += both @ both.T
    return len(left) == len(right) and abs(products[0, 1]) > _ALIKE * float(np.sqrt(products[0, 0] * products[1, 1]))


def echo_in(own: Power, other: Power) -> Power:
    """The most of `own` that may be `other` coming back. An echo rises and falls with its source, a little later."""
    other = np.pad(other[: len(own)], (0, max(len(own) - len(other), 0)), constant_values=SILENCE)
    source = np.maximum(other - floor_of(other), 0)
    loud = np.flatnonzero(source[: -frames(_LONGEST_DELAY) - _STEP] > loudness_of(other) * ratio(-6))
    loud = loud[(loud >= _STEP) & (loud % _STEP == 0)]
    if len(loud) < _FEWEST_STEPS:
        return np.zeros_like(own)

    def changes(power: Power, delay: int) -> Power:
        # Clipped, so that a few leaps out of silence do not outweigh all the rest.
        change = np.clip(np.log(power[loud + delay + _STEP] / power[loud + delay - _STEP]), -2, 2)
        scaled: Power = (change - change.mean()) / (change.std() + SILENCE)
        return scaled

    pattern = changes(other, 0)
    likeness = [float(np.mean(pattern * changes(own, delay))) for delay in range(frames(_LONGEST_DELAY))]
    delay = int(np.argmax(likeness))
    gain = float(np.median((own[loud + delay] - floor_of(own)) / source[loud]))
    if likeness[delay] < _FOLLOWS or not 0 < gain < _LOUDEST_ECHO:
        return np.zeros_like(own)
    late = np.pad(source, (delay, 0))[: len(own)]
    return np.maximum(held(late, 0.02, 0.04), held(late, 0.02, 0.16) * ratio(-8)) * gain * _MARGIN
