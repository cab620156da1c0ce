"""Agreement between two raters."""

from collections import Counter
from collections.abc import Sequence


def cohens_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """None where chance alone would have them always agree.

    >>> cohens_kappa([("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15)
    0.4
    """
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance, total = sum(count * second[choice] for choice, count in first.items()), len(pairs)
    if by_chance == total**2:
        return None
    return (total * sum(a == b for a, b in pairs) - by_chance) / (total**2 - by_chance)
