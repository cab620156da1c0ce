import random
from collections import Counter
from math import comb

import numpy as np
import pytest

from misstep.review.sampling.picking import spread_draw
from misstep.stats.beta import t_quantile
from misstep.stats.intervals import Design, difference, exact_interval


def at_most(hits, size, rate):
    return sum(comb(size, n) * rate**n * (1 - rate) ** (size - n) for n in range(hits + 1))


@pytest.mark.parametrize(("hits", "size"), [(1, 10), (7, 20), (4, 200), (199, 200), (250, 500)])
def test_each_end_leaves_two_and_a_half_per_cent_of_the_binomial(hits, size):
    _, low, high, _ = exact_interval(hits / size, size)
    assert (1 - at_most(hits - 1, size, low), at_most(hits, size, high)) == pytest.approx((0.025, 0.025), abs=1e-7)


def test_the_quantiles_hold_at_the_extremes():
    assert exact_interval(0, 1000)[1:3] == pytest.approx((0, 1 - 0.025 ** (1 / 1000)))
    assert exact_interval(0.5, 1e6).high == pytest.approx(0.5 + 1.96 * 0.0005, abs=1e-6)
    assert [t_quantile(0.975, n) for n in (1, 30, 1e6)] == pytest.approx([12.706, 2.042, 1.960], abs=1e-3)


@pytest.mark.parametrize(("total", "size"), [(23, 7), (10, 9), (31, 1), (12, 12)])
def test_every_item_has_the_same_chance_and_none_is_drawn_twice(total, size):
    chance, seen = random.Random(0), Counter()
    for _ in range(4000):
        drawn = {item for item, _ in spread_draw(range(total), size, chance)}
        assert len(drawn) == size
        seen.update(drawn)
    assert [seen[item] / 4000 for item in range(total)] == pytest.approx([size / total] * total, abs=0.025)


def runs_of(chances, repeats, rng):
    tasks = np.repeat(np.arange(len(chances)), repeats)
    return Design(np.ones(len(tasks)), tasks), rng.random(len(tasks)) < chances[tasks]


@pytest.mark.parametrize(("tasks", "a", "b"), [(8, 0.3, 0.7), (40, 0.3, 0.7), (60, 0.05, 2.45), (30, 30, 70)])
def test_the_interval_covers_the_rate_on_new_tasks_when_runs_repeat(tasks, a, b):
    rng = np.random.default_rng(0)
    draws = (runs_of(rng.beta(a, b, tasks), 10, rng) for _ in range(300))
    intervals = [design.across_tasks(hits) for design, hits in draws]
    assert np.mean([each.low <= a / (a + b) <= each.high for each in intervals]) >= 0.93


def test_a_difference_on_shared_tasks_covers_the_truth_and_is_narrower_for_sharing_them():
    rng, covered, narrower = np.random.default_rng(0), [], []
    for _ in range(300):
        chances = rng.beta(0.3, 0.7, 50)
        both = [runs_of(each, 3, rng) for each in (chances, 0.8 * chances)]
        before, after = ((design.across_tasks(hits), design.residuals_of_tasks(hits)) for design, hits in both)
        _, low, high = difference(*before, *after)
        _, lower, higher = difference(before[0], 0 * before[1], *after)
        covered.append(low <= -0.2 * 0.3 <= high)
        narrower.append((high - low) / (higher - lower))
    assert np.mean(covered) >= 0.93
    assert np.mean(narrower) < 0.7


def test_two_versions_that_agree_on_every_task_may_still_differ():
    design, hits = Design(np.ones(50), np.arange(50)), np.arange(50) < 15
    measured = (design.across_tasks(hits), design.residuals_of_tasks(hits))
    assert difference(*measured, *measured) == pytest.approx((0, -0.071, 0.071), abs=1e-3)


def test_every_small_count_has_an_interval():
    intervals = [exact_interval(hits / size, size) for size in range(1, 45) for hits in range(size + 1)]
    assert all(0 <= each.low <= each.estimate <= each.high <= 1 and each.low < each.high for each in intervals)
