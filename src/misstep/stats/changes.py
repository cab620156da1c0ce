"""Whether shares differ between two sets of runs, with many shares tested at once."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import ceil, isclose, sqrt
from statistics import NormalDist
from typing import NamedTuple

from misstep.stats.strata import hypergeometric

# The mid-p can overshoot its level a little, and the promise is under 5%.
FALSE_ALARMS = 0.04
_POWER = 0.8


class Shares(NamedTuple):
    """Counts that have been scaled down to what as many independent runs would tell."""

    before: int
    before_of: int
    after: int
    after_of: int

    @classmethod
    def of(cls, before: Sequence[tuple[Hashable, bool]], after: Sequence[tuple[Hashable, bool]]) -> "Shares":
        """From each run's task and whether it is a hit. Repeats of one task count for less, after Rao and Scott."""
        hits = [sum(hit for _, hit in side) for side in (before, after)]
        share, by_task, alone = sum(hits) / max(len(before) + len(after), 1), dict[Hashable, float](), 0.0
        # A hard task that both versions tried as often weighs on both alike, so its repeats count in full.
        tries = [Counter(task for task, _ in side) for side in (before, after)]
        even = {
            task
            for task in tries[0]
            if isclose(tries[0][task] * len(after), tries[1][task] * len(before), rel_tol=0.25)
        }
        for sign, side in ((-1, before), (1, after)):
            for number, (task, hit) in enumerate(side):
                residual, key = sign * (hit - share) / len(side), (sign, number) if task in even else task
                by_task[key], alone = by_task.get(key, 0.0) + residual, alone + residual**2
        is_repeated = any(len({task for task, _ in side}) < len(side) for side in (before, after))
        effect = max(sum(each**2 for each in by_task.values()) / alone, 1) if alone and is_repeated else 1
        return cls(*(round(count / effect) for count in (hits[0], len(before), hits[1], len(after))))

    def chance_of_the_rise(self) -> tuple[float, float]:
        """Fisher's one-sided mid-p, and the least that it could have been with these totals."""
        fewest, chances = hypergeometric(self.before_of + self.after_of, self.before + self.after, self.after_of)
        at = self.after - fewest
        return float(chances[at] / 2 + chances[at + 1 :].sum()), float(chances[-1] / 2)

    def reversed(self) -> "Shares":
        return Shares(self.after, self.after_of, self.before, self.before_of)

    def runs_lacking(self, tests: int) -> int:
        """How many more each side needs to show this change or a doubling, whichever is larger, four times in five."""
        sides = ((self.before, self.before_of), (self.after, self.after_of))
        low, high = sorted(hits / runs if runs else 0.0 for hits, runs in sides)
        high = min(max(high, 2 * low), 1.0)
        low = min(low, high / 2)
        if not high:
            return 0
        middle, normal = (low + high) / 2, NormalDist()
        spread = normal.inv_cdf(1 - FALSE_ALARMS / tests) * sqrt(2 * middle * (1 - middle))
        spread += normal.inv_cdf(_POWER) * sqrt(low * (1 - low) + high * (1 - high))
        # With Fleiss's correction, since the test is an exact one.
        runs = (spread / (high - low)) ** 2
        runs *= (1 + sqrt(1 + 4 / (runs * (high - low)))) ** 2 / 4
        return max(ceil(runs) - min(self.before_of, self.after_of), 0)


def have_risen(shares: Sequence[Shares]) -> list[bool]:
    """By Holm's method, so that the chance of any false rise is under `FALSE_ALARMS`.

    As Tarone proposed, a share that is too rare ever to pass takes nothing from the others.
    """
    chances = [each.chance_of_the_rise() for each in shares]
    tests = next(k for k in range(1, len(shares) + 2) if sum(least <= FALSE_ALARMS / k for _, least in chances) <= k)
    risen = [False] * len(shares)
    for place in sorted(range(len(shares)), key=lambda place: chances[place]):
        if not tests or chances[place][0] > FALSE_ALARMS / tests:
            break
        risen[place], tests = True, tests - 1
    return risen
