"""Read loosely typed JSON fields."""

from typing import Any

from misstep.core import jsontext
from misstep.core.trace import Outcome

Json = dict[str, Any]

_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("pass", "passed", "success", "succeeded", "ok", "true", "1", "1.0"), "pass"),
    **dict.fromkeys(("fail", "failed", "failure", "false", "0", "0.0"), "fail"),
}
_JSON_TYPES = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}


def first(record: dict[str, Any], *keys: str) -> Any:
    """The value of the first of these keys that is set."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def section(record: Any, *path: str) -> dict[str, Any]:
    """The object at a path of keys, or an empty one."""
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def sections(value: Any) -> list[dict[str, Any]]:
    """A list's items as objects. Anything but a list has none."""
    return [section(item) for item in value] if isinstance(value, list) else []


def first_section(value: Any) -> dict[str, Any]:
    """A list's first item as an object, or an empty one."""
    return section(value[0]) if isinstance(value, list) and value else {}


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else jsontext.dumps(value)


def is_true(value: Any) -> bool:
    return value is not None and str(value).strip().lower() in ("true", "1", "yes")


def as_outcome(value: Any) -> Outcome | None:
    return _OUTCOMES.get(str(value).strip().lower())


def as_number(value: Any) -> float | None:
    try:
        number: float | None = jsontext.storable(float(value))
    except (TypeError, ValueError, OverflowError):
        return None
    return number


def reward_outcome(reward: float | None) -> Outcome | None:
    """Only a full reward is a pass, as in tau-bench's own count."""
    if reward is None:
        return None
    return "pass" if reward >= 1 - 1e-6 else "fail"


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "a number")


def as_numbers(values: dict[str, Any]) -> dict[str, float]:
    """Those that are numbers."""
    return {name: number for name, value in values.items() if (number := as_number(value)) is not None}


def as_scores(values: dict[str, Any]) -> dict[str, float]:
    """Those that are numbers, or a plain pass or fail."""
    verdicts = {"pass": 1.0, "fail": 0.0, None: None}
    numbers = {name: as_number(value) for name, value in values.items()}
    read = {name: verdicts[as_outcome(values[name])] if number is None else number for name, number in numbers.items()}
    return {name: score for name, score in read.items() if score is not None}
