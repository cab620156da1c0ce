"""Logistic regression with each weight pulled toward zero."""

import numpy as np

from misstep.stats.strata import Floats
from misstep.stats.threads import one_thread

_MOST_ROUNDS = 60
_CLOSE_ENOUGH = 1e-7
_BENDS_THE_CURVE = 0.2


def fit_logistic(features: Floats, failed: Floats, pull: Floats, offset: Floats, shares: Floats) -> Floats:
    """The weights, by Newton's method.

    `pull` is the precision of each weight's prior. `offset` is each row's log-odds before the fit, so the result is a
    correction to whatever gave those. `shares` is how much each row counts.
    """
    with one_thread():
        return _fitted(features, failed, pull, offset, shares)


def _fitted(features: Floats, failed: Floats, pull: Floats, offset: Floats, shares: Floats) -> Floats:
    def loss(weights: Floats, odds: Floats) -> float:
        return float(shares @ (np.logaddexp(0, odds) - failed * odds) + pull @ weights**2 / 2)

    weights, odds, curved_at = np.zeros(features.shape[1]), offset, np.full(len(offset), np.inf)
    for _ in range(_MOST_ROUNDS):
        chance = (1 + np.tanh(odds / 2)) / 2
        # The curvature is nearly all of the cost, and hardly changes near the end.
        if np.abs(odds - curved_at).max() > _BENDS_THE_CURVE:
            scaled, curved_at = features * np.sqrt(shares * chance * (1 - chance))[:, None], odds
            curve = scaled.T @ scaled + np.diag(pull)
        step = np.linalg.solve(curve, features.T @ (shares * (chance - failed)) + pull * weights)
        shift, before = features @ step, loss(weights, odds)
        # A full step overshoots where the offsets are confident and wrong.
        while loss(weights - step, odds - shift) > before and np.abs(step).max() > _CLOSE_ENOUGH:
            step, shift = step / 2, shift / 2
        weights, odds = weights - step, odds - shift
        if np.abs(step).max() <= _CLOSE_ENOUGH:
            break
    return weights
