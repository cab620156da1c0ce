"""Tool schemas inferred from the calls that were seen, for traces that logged none."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from misstep.facts.calls.call import Call

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}


def inferred_tools(calls: Iterable[Call]) -> list[dict[str, Any]]:
    seen: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        if not call.fenced and not (call.result and call.result.error == "unknown_tool"):
            seen[call.name].append(call)
    tools = []
    for name in sorted(seen):
        # A call that was refused may be the very one whose arguments are wrong.
        sound = [call for call in seen[name] if call.succeeded] or seen[name]
        parameters = _schema([call.arguments for call in sound if call.arguments is not None] or [{}])
        tools.append({"type": "function", "function": {"name": name, "parameters": parameters}})
    return tools


def _schema(values: Sequence[Any], depth: int = 0) -> dict[str, Any]:
    types = {_TYPES[type(value)] for value in values if value is not None}
    if len(types) != 1 or depth > 4:
        return {}
    (name,), given = types, [value for value in values if value is not None]
    if name == "array":
        return {"type": name, "items": _schema([item for value in given for item in value], depth + 1)}
    if name != "object":
        return {"type": name}
    keys = sorted({key for value in given for key in value})
    properties = {key: _schema([value[key] for value in given if key in value], depth + 1) for key in keys}
    required = [key for key in keys if all(value.get(key) is not None for value in given)]
    return {"type": name, "properties": properties, "required": required}
