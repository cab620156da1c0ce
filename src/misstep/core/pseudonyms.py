"""Mask a record so that each hidden value has one stand-in throughout, and two values never share one."""

import re
from collections.abc import Iterator
from typing import Any

from misstep.core.masking import WITHIN_AN_ID, names_a_personal_detail, names_a_secret, sensitive_values
from misstep.core.substitution import Bounds, Substitution, bounds

_SHORTEST = 3
_FIELD = re.compile("[a-z_]+")
_ANYWHERE = (bounds("", ""),)
_AS_A_WORD = (bounds(r"(?<!\w)|(?<=\\[nrt])", r"(?!\w)"),)
_AS_A_PART = (bounds(r"(?<![A-Za-z0-9])|(?<=\\[nrt])", r"(?![A-Za-z0-9])"),)


def with_pseudonyms(record: Any, *, personal: bool) -> Any:
    """`record` is plain JSON data. A value is also hidden where nothing beside it gives it away."""
    labels: dict[str, str] = {}
    for label, value in _found(record, personal):
        parts = [value, *value.split()] if label == "name" else [value]
        labels |= {part: label for part in parts if len(part) >= _SHORTEST and part not in labels}
    if not labels:
        return record
    stand_ins, counts = {}, dict.fromkeys(labels.values(), 0)
    for value, label in labels.items():
        counts[label] += 1
        number = counts[label]
        stand_ins[value] = (
            f"person{number}@masked.example" if label == "email" else f"{label.replace(' ', '-').upper()}-{number:03}"
        )
    # An id is often made of its owner's name.
    names = [value for value, label in labels.items() if label == "name" and value.lower() not in stand_ins]
    stand_ins |= {name.lower(): stand_ins[name].lower().replace("-", "") for name in names}
    places = {value: (stand_in, _places(value, labels.get(value))) for value, stand_in in stand_ins.items()}
    return _replaced(record, Substitution(places))


def _places(value: str, label: str | None) -> tuple[Bounds, ...]:
    """A short value stays where it is part of a longer word, but a letter may end an escape such as \\n."""
    if label is None:
        return WITHIN_AN_ID
    # A password may be a plain word, and the name of a tool must outlive it.
    if label == "secret" and value.isalpha() and value.islower() and len(value) <= 12:
        return _AS_A_WORD
    return _ANYWHERE if len(value) > 12 else _AS_A_PART


def _found(value: Any, personal: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield from sensitive_values(value, personal=personal)
    elif isinstance(value, list):
        yield from (each for item in value for each in _found(item, personal))
    elif isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, str) and (names_a_secret(key) or (personal and names_a_personal_detail(key))):
                yield "secret" if names_a_secret(key) else "name" if key.lower().endswith("name") else "personal", item
            yield from _found([key, item], personal)


def _replaced(value: Any, stand_ins: Substitution) -> Any:
    if isinstance(value, str):
        return stand_ins.apply(value)
    if isinstance(value, list):
        return [_replaced(item, stand_ins) for item in value]
    if isinstance(value, dict):
        hidden = (
            item if key in ("role", "type", "must") else _replaced(item, stand_ins) for key, item in value.items()
        )
        # A key that is a plain word is the name of a field, and any other may be data, such as an address.
        keys = (key if _FIELD.fullmatch(key) else _replaced(key, stand_ins) for key in value)
        return dict(zip(keys, hidden, strict=True))
    return value
