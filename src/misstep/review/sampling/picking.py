"""Choose a batch: a random part for rates, and two parts chosen on purpose."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple, TypeVar

import numpy as np

from misstep.modes import Summary
from misstep.review.rates.observation import FEWEST_REVIEWS, task_of
from misstep.review.sampling.records import Coverage, Pick

_SUSPECTS_PER_PLACE = 8
_LEAST_SHARE_OF_THE_RISK = 0.8
T = TypeVar("T")

_PICKS_PER_STRATUM = 3


class Mix(NamedTuple):
    """The parts' weights."""

    random: float = 2
    diverse: float = 1
    suspected: float = 1


class Candidate(NamedTuple):
    run: Summary
    twin: Hashable
    """Equal for near-duplicates."""
    traits: tuple[str, ...]
    """Its value on each dimension."""


def pick(
    candidates: Sequence[Candidate], dimensions: Sequence[str], size: int, mix: Mix, chance: random.Random
) -> list[Pick]:
    """The random part is drawn first and from every run, so the other parts cannot bias it."""
    shuffled = sorted(candidates, key=lambda each: each.run.id)
    chance.shuffle(shuffled)
    on_purpose = _purposive_places(shuffled, size, mix)
    drawn = _random_part(shuffled, min(size, len(shuffled)) - on_purpose, chance)
    picks = [Pick(each.run.id, "random", len(drawn) / len(shuffled), stratum) for each, stratum in drawn]
    taken = [each for each, _ in drawn]
    ids = {each.run.id for each in taken}
    free = [each for each in shuffled if each.run.verdict is None and each.run.id not in ids]
    suspects = _suspects(free, taken, round(on_purpose * mix.suspected / (mix.suspected + mix.diverse or 1)))
    twins = {each.twin for each in suspects}
    others = [each for each in free if each.twin not in twins]
    picks += _diverse(others, [*taken, *suspects], dimensions, on_purpose - len(suspects))
    picks += (Pick(each.run.id, "suspected", detail=_suspicion(each.run)) for each in suspects)
    chance.shuffle(picks)
    return picks


def coverage(candidates: Sequence[Candidate], dimensions: Sequence[str], picks: Sequence[Pick]) -> list[Coverage]:
    ids = {each.trace for each in picks}
    groups = ([each for each in candidates if each.run.id in ids], candidates)
    return [
        Coverage("conversation", *(len({each.twin for each in group}) for group in groups)),
        *(
            Coverage(name, *(len({each.traits[n] for each in group} - {"unknown"}) for group in groups))
            for n, name in enumerate(dimensions)
        ),
    ]


def _purposive_places(candidates: Sequence[Candidate], size: int, mix: Mix) -> int:
    """No more than there will be distinct runs left for. A run's chance must be fixed before the draw, so it is a
    cautious forecast, and a batch very rarely comes out short."""
    if size >= len(candidates):
        return 0
    copies = np.sort(np.array(list(Counter(c.twin for c in candidates if c.run.verdict is None).values()), int))
    needed_to_empty = np.cumsum(copies)

    def emptied_by(drawn: int) -> float:
        expected = float(((drawn / len(candidates)) ** copies).sum())
        return min(int(np.searchsorted(needed_to_empty, drawn, side="right")), expected + 3 * expected**0.5)

    places = int(size * (1 - mix.random / sum(mix)) + 1e-9)
    while places > len(copies) - round(emptied_by(size - places)):
        places -= 1
    return places


def _random_part(shuffled: Sequence[Candidate], size: int, chance: random.Random) -> list[tuple[Candidate, int]]:
    """Spread over outcomes and risks, and over the agents first where each could then have a rate of its own."""
    by_agent = size >= FEWEST_REVIEWS * len({each.run.agent for each in shuffled})
    ordered = sorted(
        shuffled, key=lambda each: ((each.run.agent or "") if by_agent else "", each.run.outcome or "", each.run.risk)
    )
    return spread_draw(ordered, size, chance)


def _suspects(free: Sequence[Candidate], taken: Sequence[Candidate], places: int) -> list[Candidate]:
    """Some possible catastrophes, and then the most suspect, each of a mode and a task that the batch has least of."""
    seen = {each.twin for each in taken}
    ranked = _distinct(sorted(free, key=lambda each: (each.run.outcome != "fail", -each.run.risk)))
    # Where few runs stand out, variety must not bring in calm ones.
    floor = min((each.run.risk for each in ranked[:places]), default=0) * _LEAST_SHARE_OF_THE_RISK
    chosen: list[Candidate] = []
    causes, tasks = Counter[str | None](), Counter[str]()

    def staleness(each: Candidate) -> tuple[bool, bool, int]:
        run = each.run
        is_calm = run.risk < floor and not run.cause and run.outcome != "fail"
        return is_calm, each.twin in seen, causes[run.cause] + tasks[task_of(run)]

    for kind, up_to in (([each for each in ranked if each.run.alarm], ceil(places / 5)), (ranked, places)):
        pool = [each for each in kind[: places * _SUSPECTS_PER_PLACE] if each not in chosen]
        while pool and len(chosen) < up_to:
            pool.remove(best := min(pool, key=staleness))
            chosen.append(best)
            causes[best.run.cause] += 1
            tasks[task_of(best.run)] += 1
    return chosen


def _diverse(
    free: Sequence[Candidate], taken: Sequence[Candidate], dimensions: Sequence[str], places: int
) -> Iterator[Pick]:
    """Each adds the most that the batch lacks. A value counts for more the more distinct runs have it."""
    if not places or not free:
        return
    pool, seen = _distinct(free), {each.twin for each in taken}
    codes: dict[tuple[int, str], int] = {}
    table = np.array([[codes.setdefault(v, len(codes)) for v in enumerate(each.traits)] for each in (*pool, *taken)])
    table, covered = table[: len(pool)], table[len(pool) :]
    # Damped, or one common tool path would outweigh a whole language.
    worth = np.log(np.log(np.bincount(table.ravel(), minlength=len(codes)) + 2) + 2)
    times = np.bincount(covered.ravel(), minlength=len(codes))
    rarity = np.array([1 / np.log(len(set(column)) + 1) for column in table.T])
    handicap = np.array([float(each.twin in seen) for each in pool]) * worth.sum()
    for _ in range(min(places, len(pool))):
        best = int(np.argmax((worth / (1 + times) ** 3)[table] @ rarity - handicap))
        news = zip(dimensions, pool[best].traits, table[best], strict=True)
        detail = "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value, code in news if not times[code])
        yield Pick(pool[best].run.id, "diverse", detail=detail or "another conversation")
        times[table[best]] += 1
        handicap[best] = np.inf


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    first: dict[object, Candidate] = {}
    for each in candidates:
        first.setdefault(each.twin, each)
    return list(first.values())


def _suspicion(run: Summary) -> str:
    signs: Mapping[str, object] = {
        "may be catastrophic": run.alarm,
        "the grader failed it": run.outcome == "fail",
        f"risk {run.risk:.2f}": True,
    }
    return ", ".join(sign for sign, holds in signs.items() if holds)


def spread_draw(ordered: Sequence[T], size: int, chance: random.Random) -> list[tuple[T, int]]:
    """Each pick with its stratum. Every item has the same chance, and the picks are spread evenly over the order.

    The order is cut into strata and each is shuffled. Equal steps from a random start then give each its share.
    """
    if not size:
        return []
    total, strata = len(ordered), max(size // _PICKS_PER_STRATUM, 1)
    edges = [number * size // strata * total // size for number in range(strata + 1)]
    shuffled = [
        (item, stratum)
        for stratum, (start, end) in enumerate(pairwise(edges))
        for item in chance.sample(ordered[start:end], end - start)
    ]
    offset = chance.randrange(total)
    return [shuffled[(offset + number * total) // size] for number in range(size)]
