"""Whether an amount could have been worked out from the figures in a run."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, combinations, combinations_with_replacement, islice

# With more figures than this nearly any amount can be made from them, so none can be called invented.
_MOST_FIGURES = 25
_LARGEST_QUANTITY = 12
_MOST_LARGE_PARTS = 4
_LARGE = 1000
_LARGEST_SUM_IN_CENTS = 10**8


def derivable(amount: float, known: Iterable[float]) -> bool:
    """It is a sum of figures, a figure less a percentage, or a product or a share give or take two more."""
    figures = list(islice(filter(None, known), _MOST_FIGURES + 1))
    if len(figures) > _MOST_FIGURES:
        return True
    if _is_a_sum(amount, figures):
        return True
    # A figure may have been in cents, or written as `9k`.
    terms = {figure * scale for figure in figures for scale in (1, 0.01, 1000)}
    terms |= {figure * count for figure in figures for count in range(2, _LARGEST_QUANTITY + 1)}
    terms |= {figure / count for figure in figures for count in range(2, _LARGEST_QUANTITY + 1)}
    for one, other in combinations_with_replacement(figures, 2):
        terms |= {one * other, one * other / 100, abs(one - other)}
    ordered = sorted(terms)
    offsets = [0, *figures, *(-figure for figure in figures)]
    tolerance = 0.5 if amount >= 10 and amount == int(amount) and not all(f == int(f) for f in figures) else 0.011
    if amount >= _LARGE and amount == int(amount):
        # A large sum is given without its cents, or to its leading digits.
        tolerance = max(min(10 ** (len(f"{amount:.0f}") - len(f"{amount:.0f}".rstrip("0"))) / 2, amount / 100), 1)
    discounted = (one * (1 - other / 100) for one in figures for other in figures if other < 100)
    if _is_near(ordered, amount, tolerance) or any(abs(amount - each) <= tolerance for each in discounted):
        return True
    rests = (amount - one - other for one, other in combinations_with_replacement(offsets, 2))
    return any(_is_near(ordered, rest, 0.011) for rest in rests)


def _is_near(ordered: Sequence[float], value: float, tolerance: float) -> bool:
    position = bisect_left(ordered, value - tolerance)
    return position < len(ordered) and ordered[position] <= value + tolerance


def _is_a_sum(amount: float, figures: Sequence[float]) -> bool:
    target = round(amount * 100)
    if target > _LARGEST_SUM_IN_CENTS:
        groups = (each for size in range(1, _MOST_LARGE_PARTS + 1) for each in combinations(figures, size))
        return any(round(100 * sum(each)) == target for each in chain(groups, [figures]))
    # Bit n is set where some of the figures add up to n cents.
    reachable = 1
    for cents in (round(figure * 100) for figure in figures if figure <= amount):
        reachable = (reachable | reachable << cents) & ((2 << target) - 1)
    return bool(reachable >> target & 1)
