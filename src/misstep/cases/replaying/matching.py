"""Whether a call has some arguments, or a text some values, however they are spelled."""

import re
from collections.abc import Mapping
from typing import Any

from misstep.core import jsontext
from misstep.facts.calls.call import Call
from misstep.facts.values.extraction import spelled
from misstep.facts.values.stated import stated_values

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?")


def arguments_of(call: Call) -> dict[str, Any]:
    return {"(as written)": call.written} if call.arguments is None else call.arguments


def has_arguments(call: Call, wanted: Mapping[str, Any]) -> bool:
    """A key may be at any depth. Other arguments, case, spacing and the order of a list do not matter."""
    given = arguments_of(call)

    def has(key: str, value: Any) -> bool:
        if key in given and normal(given[key]) == normal(value):
            return True
        found = [leaf.value for leaf in call.values if leaf.key == key]
        return normal(found) == normal(value if isinstance(value, list) else [value]) if found else value is None

    return all(has(key, value) for key, value in wanted.items())


def normal(value: Any) -> str:
    """
    >>> normal({"to": ["B ", "a"], "sum": "10.0", "note": None}) == normal({"sum": 10, "to": ["A", "b"]})
    True
    """
    if isinstance(value, dict):
        return jsontext.dumps(sorted((key, normal(item)) for key, item in value.items() if item is not None))
    if isinstance(value, list):
        return jsontext.dumps(sorted(map(normal, value)))
    text = " ".join(str(value).casefold().split())
    return spelled(float(text)) if _PLAIN_NUMBER.fullmatch(text) else text


def holds_value(text: str, value: str) -> bool:
    """
    >>> holds_value("It is $1,200.00, due on 2026-05-19.", "1200"), holds_value("It is 12000.", "1200")
    (True, False)
    """
    if re.search(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", text, re.IGNORECASE):
        return True
    return normal(value) in map(normal, stated_values(text))
