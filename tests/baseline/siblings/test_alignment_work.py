from difflib import SequenceMatcher

from misstep.baseline.siblings.alignment import side_by_side
from tests.builder import facts_of, run, use, user


def lookups(orders):
    return facts_of(run(user("Check my orders."), *(use("get_order", "ok", order_id=f"A-{each}") for each in orders)))


def test_the_work_of_lining_up_grows_in_step_with_the_runs(monkeypatch):
    cells = []
    search = SequenceMatcher.find_longest_match

    def counted(matcher, start, end, their_start, their_end):
        cells[-1] += (end - start) * (their_end - their_start)
        return search(matcher, start, end, their_start, their_end)

    monkeypatch.setattr(SequenceMatcher, "find_longest_match", counted)
    for size in (150, 600):
        cells.append(0)
        side_by_side(lookups([1, 2] * size), lookups([1, 3] * size))
    assert 0 < cells[1] <= 6 * cells[0]
