"""The `[[rules]]` of a TOML file, each with the line that it is on."""

import re
from pathlib import Path
from typing import Any, get_args

from misstep.core.errors import SettingsError, suggestion
from misstep.core.rule import NAME, Place, Rule
from misstep.core.taxonomy import Impact, Side

_HEADER = re.compile(r"\s*\[\[\s*rules\s*\]\]")
_WHEN = re.compile(r"""\s*when\s*=\s*(?P<opens_below>(?:'''|\"\"\")\s*$)?""")
_CHOICES = {"side": get_args(Side), "impact": get_args(Impact), "standing": ("failure", "note")}
_KEYS = ("name", "when", "title", "fix", *_CHOICES)


def read_rules(tables: Any, text: str, file: Path) -> list[Rule]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SettingsError(f"{file}: each rule starts with a line that reads [[rules]].")
    lines = text.split("\n")
    headers = [number for number, line in enumerate(lines) if _HEADER.match(line)]
    rules = []
    for position, table in enumerate(tables):
        start = headers[position] if len(headers) == len(tables) else 0
        if problem := problem_with(table):
            raise SettingsError(f"{file}:{start + 1}: {problem}")
        found = ((number, match) for number in range(start, len(lines)) if (match := _WHEN.match(lines[number])))
        line = next((number + 1 + bool(match["opens_below"]) for number, match in found), start + 1)
        rules.append(Rule(**table, place=Place(str(file), line)))
    return rules


def problem_with(table: dict[str, Any]) -> str | None:
    for key, value in table.items():
        if key not in _KEYS:
            hint = suggestion(key, _KEYS, f"It takes {', '.join(_KEYS)}.")
            return f"a rule has no setting `{key}`. {hint}"
        if not isinstance(value, str):
            return f"a rule's `{key}` must be text in quotes."
        if key in _CHOICES and value not in _CHOICES[key]:
            return f"a rule's `{key}` is {value}, and must be one of {', '.join(_CHOICES[key])}."
    if missing := [key for key in ("name", "when") if key not in table]:
        return f"this rule has no `{missing[0]}`."
    if not re.match(NAME, table["name"]):
        return f"the name {table['name']!r} must be of letters, digits, - and _, since it becomes a mode's slug."
    return None
