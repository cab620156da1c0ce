"""Logistic regression with each weight pulled toward zero."""

import numpy as np

from misstep.stats.strata import Floats

_MOST_ROUNDS = 30
_CLOSE_ENOUGH = 1e-6


def fit_logistic(features: Floats, failed: Floats, pull: Floats, offset: Floats, shares: Floats) -> Floats:
    """The weights, by Newton's method.

    `pull` is the precision of each weight's prior. `offset` is each row's log-odds before the fit, so the result is a
    correction to whatever gave those. `shares` is how much each row counts.
    """

    def loss(weights: Floats) -> float:
        odds = offset + features @ weights
        return float(shares @ (np.logaddexp(0, odds) - failed * odds) + pull @ weights**2 / 2)

    weights = np.zeros(features.shape[1])
    for _ in range(_MOST_ROUNDS):
        chance = (1 + np.tanh((offset + features @ weights) / 2)) / 2
        slope = features.T @ (shares * (chance - failed)) + pull * weights
        curve = (features.T * (shares * chance * (1 - chance))) @ features + np.diag(pull)
        step, before = np.linalg.solve(curve, slope), loss(weights)
        # A full step overshoots where the offsets are confident and wrong.
        while loss(weights - step) > before and np.abs(step).max() > _CLOSE_ENOUGH:
            step /= 2
        weights = weights - step
        if np.abs(step).max() <= _CLOSE_ENOUGH:
            break
    return weights
