"""What good runs of one task do differently anyway, learned across tasks.

Two or three siblings often agree by chance on a free-text note or an optional lookup.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from itertools import pairwise

from msgspec import Struct

from misstep.baseline.features import Features

Choice = tuple[str, str]
"""A write's tool and argument, or a lookup's tool and nothing."""

_FEWEST_PAIRS = 8
_SETTLED = 0.15
_BY_CHANCE = 0.05
_WORDED_FREELY = 0.5


class Variation(Struct):
    shares: dict[Choice, float]
    """How often two good runs of a task differ in each choice."""

    @classmethod
    def learn(cls, tasks: Sequence[Sequence[Features]]) -> "Variation":
        return cls(_variation(tasks, _looks_good))

    def is_binding(self, choice: Choice, agreeing: int) -> bool:
        """Whether so many siblings that agree show what a run had to do."""
        varies = self.shares.get(choice, 0.0)
        return varies <= _SETTLED or (1 - varies) ** (agreeing - 1) <= _BY_CHANCE


def free_text(tasks: Sequence[Sequence[Features]]) -> frozenset[Choice]:
    """The arguments that are worded anew in each run. No outcome is read, so the risk may use it."""
    varied = {choice for choice, share in _variation(tasks, lambda _: True).items() if share > _WORDED_FREELY}
    return frozenset(choice for task in tasks for run in task for choice in _phrases(run, varied))


def _looks_good(run: Features) -> bool:
    return run.outcome != "fail" and not run.fault


def _variation(tasks: Sequence[Sequence[Features]], counts: Callable[[Features], bool]) -> dict[Choice, float]:
    pairs: Counter[Choice] = Counter()
    differing: Counter[Choice] = Counter()
    for task in tasks:
        for one, other in pairwise(_choices(run) for run in task if len(task) > 1 and counts(run)):
            compared = [c for c in one | other if not c[1] or (c in one and c in other)]
            pairs.update(compared)
            differing.update(choice for choice in compared if one.get(choice) != other.get(choice))
    return {choice: differing[choice] / count for choice, count in pairs.items() if count >= _FEWEST_PAIRS}


def _choices(run: Features) -> dict[Choice, set[str]]:
    made: dict[Choice, set[str]] = {(move.tool, ""): set() for move in run.own_moves if not move.writes}
    for move in run.effects:
        for key, value in (dict.fromkeys(move.mentions, "") | move.terms).items():
            made.setdefault((move.tool, key), set()).add(value.lower())
    return made


def _phrases(run: Features, among: Set[Choice]) -> Iterable[Choice]:
    for move in run.effects:
        for key in (*move.mentions, *move.terms):
            if (move.tool, key) in among and (key in move.mentions or is_phrase(move.terms[key])):
                yield move.tool, key


def is_phrase(term: str) -> bool:
    return any(" " in part and not part[0].isdigit() for part in term.split(" | "))
