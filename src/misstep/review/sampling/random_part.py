"""The random part of a sample."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")

_PICKS_PER_STRATUM = 3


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
