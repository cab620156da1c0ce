"""Conditions on a profile that should stop a build."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from misstep.core.errors import MisstepError
from misstep.core.text import first_few
from misstep.review.rates.records import Profile

_RATE = re.compile(r"rate\s*[>=:]\s*(\d*\.?\d+)\s*(%?)")
_NAMED = 3


class Gates(NamedTuple):
    catastrophic: bool = False
    new_mode: bool = False
    highest_rate: float | None = None


def read_gates(given: Sequence[str]) -> Gates:
    """
    >>> read_gates(["catastrophic,rate>5%"])
    Gates(catastrophic=True, new_mode=False, highest_rate=0.05)
    """
    words = [word.strip().lower().replace("_", "-") for each in given for word in each.split(",")]
    bounds = [_bound(word) for word in words if word not in ("catastrophic", "new-mode")]
    return Gates("catastrophic" in words, "new-mode" in words, min(bounds, default=None))


def breaches(profiles: Sequence[Profile], gates: Gates) -> list[str]:
    """In a comparison only the later group is held to them. A gate that cannot be tested is an error, not a pass."""
    held = [each for each in profiles if each.comparison] or profiles
    if not held and gates != Gates():
        raise MisstepError("--fail-on cannot be tested, since no run is in this scope.")
    found = [f"{each.group or 'all runs'}: {breach}" for each in held for breach in _breaches(each, gates)]
    unrated = [each for each in held if gates.highest_rate is not None and not each.failure_rate]
    if unrated and not found:
        raise MisstepError(f"--fail-on cannot test the rate of {unrated[0].group or 'the runs'}. {unrated[0].notes[0]}")
    return found


def _bound(word: str) -> float:
    if not (found := _RATE.fullmatch(word)):
        raise MisstepError(f"--fail-on takes catastrophic, new-mode or a bound such as 'rate>5%', and not {word!r}.")
    if (bound := float(found[1]) / (100 if found[2] else 1)) >= 1:
        raise MisstepError(f"no rate is above {bound:.0%}. Write a share, as in rate>0.05, or a percentage: rate>5%.")
    return bound


def _breaches(profile: Profile, gates: Gates) -> Iterator[str]:
    if gates.catastrophic and profile.tier_review:
        yield f"a {profile.tier_review_status} catastrophic failure, in {first_few(profile.catastrophic, _NAMED)}."
    if gates.new_mode and profile.new_modes:
        yield f"a new mode, {first_few(profile.new_modes, _NAMED)}."
    if gates.highest_rate is not None and (rate := profile.failure_rate) and rate.estimate > gates.highest_rate:
        interval = f"{rate.low:.1%} to {rate.high:.1%}"
        yield f"the failure rate is {rate.estimate:.1%} ({interval}), above {gates.highest_rate * 100:g}%."
