from typing import NamedTuple

from misstep.facts.timeline import Timeline


class Item(NamedTuple):
    step: int
    text: str


ITEMS = [Item(1, "ab"), Item(3, "cd é"), Item(3, "ab cd"), Item(7, "")]


def text_of(item):
    return item.text


def words_of(item):
    return item.text.split()


def has(item, part):
    return part in item.text


def test_a_stretch_holds_its_start_and_not_its_end():
    line = Timeline(ITEMS)
    assert list(line.between(3, 7)) == line.earliest(5, 2, 4) == line.latest(2, 0, 7) == ITEMS[1:3]
    assert (line.first(2), line.last(0, 3), line.count(3)) == (ITEMS[1], ITEMS[0], 3)
    assert (line.first(8), line.last(7, 1), line.count(7, 1), line.latest(2, 7, 1)) == (None, None, 0, [])


def test_selections_are_kept_apart_by_what_they_were_given():
    line = Timeline(ITEMS)
    assert line.where(has, "ab").items == line.having(words_of, "ab").items == [ITEMS[0], ITEMS[2]]
    assert line.where(has, "é").items == [ITEMS[1]]
    assert line.where(has, "ab") is line.where(has, "ab")
    assert line.having(words_of, "xy").items == []


def test_text_is_never_found_across_two_items():
    line = Timeline(ITEMS)
    assert [line.first_with(text_of, part) for part in ("b", "é", "b c", "bc")] == [*ITEMS[:3], None]
