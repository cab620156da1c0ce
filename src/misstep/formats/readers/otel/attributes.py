"""Look attributes up by dotted name, however much of the name an exporter has turned into nesting."""

from typing import Any

from misstep.formats.dialects.payloads import decoded

_DEEPEST_NAME = 20


def get(attributes: dict[str, Any], *names: str) -> Any:
    """The first of these that is set."""
    return next((value for name in names if (value := _get(attributes, name)) not in (None, "")), None)


def gather(attributes: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """The list that `name.0.a`, `name.1.a` and so on spell out, or that stands under the name whole."""
    prefix = f"{name}."
    spelled = {key.removeprefix(prefix): value for key, value in attributes.items() if key.startswith(prefix)}
    found = _nested(spelled or decoded(_get(attributes, name)))
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _get(attributes: dict[str, Any], name: str) -> Any:
    if name in attributes:
        return attributes[name]
    head, rest = name, ""
    while "." in head:
        head, _, last = head.rpartition(".")
        rest = f"{last}.{rest}" if rest else last
        if isinstance(inner := attributes.get(head), dict) and (value := _get(inner, rest)) is not None:
            return value
    return None


def _nested(value: Any) -> Any:
    if isinstance(value, list):
        return [_nested(item) for item in value]
    if not isinstance(value, dict):
        return value
    groups: dict[str, Any] = {}
    for key, item in value.items():
        head, dot, rest = key.partition(".") if key.count(".") < _DEEPEST_NAME else (key, "", "")
        if not dot:
            groups.setdefault(head, item)
        elif isinstance(groups.setdefault(head, {}), dict):
            groups[head][rest] = item
    # An attribute limit can leave holes in the numbering, and 10 comes after 9.
    if (numbered := [key for key in groups if key.isdecimal()]) and len(numbered) >= len(groups) / 2:
        return [_nested(groups[key]) for key in sorted(numbered, key=int)]
    return {key: item if key in ("arguments", "parameters") else _nested(item) for key, item in groups.items()}
