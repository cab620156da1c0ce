"""The identifiers, amounts and fields inside arguments, results and prose."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from misstep.core import jsontext
from misstep.facts.words import name_words

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}")
_CODE = re.compile(r"(?<![\w#\\-])#?(?=[\w-]{0,40}\d)[A-Za-z0-9][\w-]{2,60}(?<![_-])(?![\w-])")
# Dates, small numbers, ranges and measures such as `3rd`, `24-hour` or `128GB`.
_NOT_A_CODE = re.compile(
    r"\d{4}-\d\d(?:-\d\d(?:T[\dZ-]*)?)?|\d{1,4}|\d+(?:st|nd|rd|th)?-\d+(?:st|nd|rd|th)?|\d+-?[a-z]+(?:-[a-z]+){0,3}",
    re.IGNORECASE,
)
_DIGITS = r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,6})?|\d{1,12}(?:\.\d{1,20})?"
_NUMBER = re.compile(rf"(?<![\d.])({_DIGITS})(?!\d)")
_MONEY = re.compile(
    rf"(?:[$€£¥₹]|\b(?:USD|EUR|GBP)) ?\*{{0,2}}-?({_DIGITS})"
    rf"|(?<![\d.,])({_DIGITS}) ?(?:€|(?:USD|EUR|GBP|dollars|euros|pounds)\b)"
)
_MONEY_WORDS = frozenset(
    ["amount", "price", "total", "cost", "fee", "charge", "charged", "refund", "refunded", "fare", "paid"]
)
_COUNT_WORDS = frozenset("id count number items pages bags baggages quantity method type status date reason".split())
_FIELD_LINE = re.compile(r"^(- |  )?([A-Za-z_][\w ]{0,40}):[ \t]+(.+)$", re.MULTILINE)


class Leaf(NamedTuple):
    key: str
    value: str | int | float | bool


class Amount(NamedTuple):
    value: float
    text: str


def leaves(data: Any, key: str = "") -> Iterator[Leaf]:
    """Every plain value in nested data, in order, under the nearest key."""
    pending = [(key, data)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += ((str(name), item) for name, item in reversed(value.items()))
        elif isinstance(value, list | tuple):
            pending += ((key, item) for item in reversed(value))
        elif isinstance(value, str | int | float):
            yield Leaf(key, value)


def leaves_by_path(data: dict[str, Any], depth: int = 3) -> Iterator[Leaf]:
    """The plain values in nested records, under keys joined with dots. Lists are left out."""
    for key, value in data.items():
        if isinstance(value, dict) and depth > 1:
            yield from (Leaf(f"{key}.{path}", leaf) for path, leaf in leaves_by_path(value, depth - 1))
        elif isinstance(value, str | int | float):
            yield Leaf(str(key), value)


def structure(text: str) -> Any:
    """The data in a result: JSON, a Python literal, or `key: value` lines. None if it is prose."""
    text = text.strip()
    return _field_lines(text) if _FIELD_LINE.match(text) else jsontext.literal_or_none(text)


def _field_lines(text: str) -> Any:
    records: list[dict[str, str]] = [{}]
    for opener, key, value in _FIELD_LINE.findall(text):
        if opener == "- " and records[-1]:
            records.append({})
        records[-1][key] = value.strip("'\" ")
    return records if text.startswith("- ") else records[0]


def records_in(data: Any) -> list[dict[str, Any]]:
    """The rows of a result that is a list of them, bare or under one key."""
    candidates = list(data.values()) if isinstance(data, dict) else [data]
    lists = [
        item for item in candidates if isinstance(item, list) and item and all(isinstance(row, dict) for row in item)
    ]
    return lists[0] if len(lists) == 1 else []


def identifiers(text: str) -> list[str]:
    """Email addresses and codes such as `A-1001`, in order and once each."""
    codes = (code for code in _CODE.findall(EMAIL.sub(" ", text)) if not _NOT_A_CODE.fullmatch(code))
    return list(dict.fromkeys([*EMAIL.findall(text), *codes]))


def numbers(text: str) -> set[float]:
    """Each as it stands, and rounded to cents."""
    found = {float(digits.replace(",", "")) for digits in _NUMBER.findall(text)}
    return found | {round(number, 2) for number in found}


def spelled(number: float) -> str:
    """To cents, with no trailing zeros."""
    return f"{number:.2f}".rstrip("0").rstrip(".")


def amounts(text: str) -> list[Amount]:
    """Sums of money in prose."""
    return [Amount(round(float((m[1] or m[2]).replace(",", "")), 2), m[0]) for m in _MONEY.finditer(text)]


def amount_in(leaf: Leaf) -> float | None:
    """The size of a field that holds money."""
    words = name_words(leaf.key)
    if isinstance(leaf.value, bool) or _MONEY_WORDS.isdisjoint(words) or not _COUNT_WORDS.isdisjoint(words):
        return None
    found = _NUMBER.fullmatch(str(leaf.value).strip("$€£- "))
    if not found:
        return None
    return round(float(found[1].replace(",", "")) / (100 if "cents" in words else 1), 2)
