"""The beta distribution's quantiles. numpy lacks them, and SciPy is too heavy to install for them alone."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt

_HALVINGS = 42
_MOST_TERMS = 5000
_CLOSE_ENOUGH = 1e-12
_TINY = 1e-300


@lru_cache(4096)
def beta_quantile(share: float, a: float, b: float) -> float:
    """
    >>> round(beta_quantile(0.975, 1, 20), 4)
    0.1684
    """
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_below(middle, a, b) < share else (low, middle)
    return (low + high) / 2


def t_quantile(share: float, freedom: float) -> float:
    """Student's, for a share above a half.

    >>> round(t_quantile(0.975, 9), 3)
    2.262
    """
    point = beta_quantile(2 * (1 - share), freedom / 2, 0.5)
    return sqrt(freedom * (1 - point) / point)


def _share_below(x: float, a: float, b: float) -> float:
    return 1 - _fraction(1 - x, b, a) if x > (a + 1) / (a + b + 2) else _fraction(x, a, b)


def _fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of DLMF 8.17.22, which converges quickly below the mean."""
    fraction, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, _MOST_TERMS):
        m = term // 2
        above = -(a + m) * (a + b + m) if term % 2 else m * (b - m)
        step = above * x / ((a + term - 1) * (a + term))
        upper, lower = (1 + step / upper) or _TINY, 1 / ((1 + step * lower) or _TINY)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _CLOSE_ENOUGH:
            break
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * fraction)
