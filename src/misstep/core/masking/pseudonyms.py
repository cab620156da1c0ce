"""Mask a record so that each hidden value has one stand-in throughout, and two values never share one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from misstep.core.masking.gate import WITHIN_AN_ID, Secrets, forms_of, label_under, places_of
from misstep.core.masking.substitution import Bounds, Substitution

_SHORTEST = 3
_FIELD = re.compile("[a-z_]+")


def with_pseudonyms(record: Any, known: Iterable[Secrets] = (), *, personal: bool) -> Any:
    """`record` is plain JSON data. `known` are the secrets of the whole runs that it was cut from."""
    labels: dict[str, str] = {}
    for secrets in (Secrets.of(record, personal=personal), *known):
        for value, label in secrets.labels.items():
            parts = [value, *value.split()] if label == "name" else [value]
            labels |= {part: label for part in parts if len(part) >= _SHORTEST and part not in labels}
    if not labels:
        return record
    places: dict[str, tuple[str, Sequence[Bounds]]] = {}
    counts = Counter[str]()
    for value, label in labels.items():
        if value in places:
            continue
        counts[label] += 1
        number = counts[label]
        name = (
            f"person{number}@masked.example" if label == "email" else f"{label.replace(' ', '-').upper()}-{number:03}"
        )
        places |= {form: (name, places_of(form)) for form in forms_of(value, label) if form not in places}
        # An id is often made of its owner's name.
        if label == "name" and value.lower() not in labels:
            places[value.lower()] = name.lower().replace("-", ""), WITHIN_AN_ID
    return _replaced(record, Substitution(places))


def _replaced(value: Any, stand_ins: Substitution, key: str = "") -> Any:
    if isinstance(value, str):
        return value if key in ("role", "type", "must") else stand_ins.apply(value)
    if isinstance(value, list):
        return [_replaced(item, stand_ins) for item in value]
    if isinstance(value, dict):
        # A key that is a plain word is the name of a field, and any other may be data, such as an address.
        keys = (name if _FIELD.fullmatch(name) else stand_ins.apply(name) for name in value)
        return dict(zip(keys, (_replaced(item, stand_ins, name) for name, item in value.items()), strict=True))
    return stand_ins.apply(str(value)) if label_under(key, value, personal=False) else value
