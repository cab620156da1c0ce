"""Add up token counts."""

from collections import Counter
from collections.abc import Iterable

Usage = dict[str, int]


def summed(usages: Iterable[Usage]) -> Usage:
    """A count that the source states as 0 is kept."""
    total: Counter[str] = Counter()
    for usage in usages:
        total.update(usage)
    return dict(total)


def spent(usages: Iterable[Usage]) -> Usage:
    """A count of 0 is left out."""
    stated = [Counter(usage) for usage in usages if usage]
    return dict(sum(stated, Counter[str]())) if stated else {}
