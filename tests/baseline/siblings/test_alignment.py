import random

import pytest

from misstep.baseline.siblings.alignment import side_by_side
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from tests.builder import read, run, use, user


def aligned(*orders):
    runs = (run(user("Look these up"), *(use("get_order", "ok", order=f"A-{n}") for n in each)) for each in orders)
    return side_by_side(*(Facts(read(each), Settings()) for each in runs))


def test_long_runs_fall_back_into_step_after_a_long_detour():
    pairs = aligned([*range(150), *range(1000, 1300), *range(150, 300)], range(300))
    assert [pair.same for pair in pairs] == [True] * 150 + [False] * 300 + [True] * 150


def test_long_runs_that_repeat_every_call_are_matched_too():
    calls = [n % 7 for n in range(400)]
    assert sum(pair.same for pair in aligned(calls, [*calls[:130], *calls[133:]])) >= 390


@pytest.mark.parametrize(("length", "their_length", "kinds"), [(260, 0, 5), (260, 310, 3), (101, 400, 500)])
def test_every_call_is_shown_once_and_in_order(length, their_length, kinds):
    draw = random.Random(0)
    pairs = aligned(*(draw.choices(range(kinds), k=count) for count in (length, their_length)))
    assert [pair.step for pair in pairs if pair.call] == list(range(1, 2 * length, 2))
    assert [pair.sibling_step for pair in pairs if pair.sibling_call] == list(range(1, 2 * their_length, 2))
