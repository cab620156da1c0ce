from itertools import permutations, product

import numpy as np
import pytest

from misstep.stats.logistic import fit_logistic
from misstep.stats.strata import Strata


@pytest.mark.parametrize("seed", range(8))
def test_the_exact_test_agrees_with_trying_every_shuffle(seed):
    draw = np.random.default_rng(seed)
    group = np.array([0, 0, 0, 0, 1, 1, 1, 3, 3, 3])
    failed, trait = draw.random((2, len(group))) < 0.5
    shuffles = np.array(
        [np.concatenate(each) for each in product(*(permutations(failed[group == number]) for number in (0, 1, 3)))]
    )
    counts = shuffles[:, trait].sum(axis=1)
    strata = Strata(group, failed)
    assert strata.p_value(trait) == pytest.approx((counts >= failed[trait].sum()).mean())
    z = (failed[trait].sum() - counts.mean()) / counts.std() if counts.std() else 0
    assert strata.scores(trait[:, None], np.arange(len(group)))[0] == pytest.approx(z, abs=1e-5)


def test_a_trait_of_whole_groups_shows_nothing():
    failed = np.repeat([True, False], 20)
    assert Strata(np.repeat(np.arange(10), 4), failed).p_value(failed) == 1


def test_a_fit_finds_the_weights_and_a_strong_pull_keeps_them_near_zero():
    draw = np.random.default_rng(0)
    features, true = draw.normal(size=(5000, 2)), np.array([1.5, -0.5])
    failed = (draw.random(5000) < 1 / (1 + np.exp(-features @ true))).astype(float)
    level, counts = np.zeros(5000), np.ones(5000)
    assert fit_logistic(features, failed, np.full(2, 0.01), level, counts) == pytest.approx(true, abs=0.12)
    assert np.abs(fit_logistic(features, failed, np.full(2, 1e6), level, counts)).max() < 0.01


def test_a_fit_recovers_from_offsets_that_are_sure_and_wrong():
    failed = np.tile([0.0, 1.0], 50)
    (level,) = fit_logistic(np.ones((100, 1)), failed, np.array([1e-3]), np.full(100, 12.0), np.ones(100))
    assert level == pytest.approx(-12, abs=0.01)
