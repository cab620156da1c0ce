"""Tell the price of one from the price of the whole."""

import re

from misstep.facts.text.words import name_words

_OF_ONE = frozenset("rate unit per each daily nightly monthly".split())
_PER_UNIT = re.compile(
    r"\b(?:per|each|apiece|daily|nightly|weekly|monthly|(?:payments|instal+ments) of)\b"
    r"|(?:\ban? |/ ?)(?:night|day|week|mo(?:nth)?|person|seat|head)\b"
)


def names_a_rate(key: str) -> bool:
    return not _OF_ONE.isdisjoint(name_words(key))


def speaks_of_a_rate(plain: str) -> bool:
    """
    >>> speaks_of_a_rate("max €60/day"), speaks_of_a_rate("€60 in all")
    (True, False)
    """
    return bool(_PER_UNIT.search(plain))
