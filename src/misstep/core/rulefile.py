"""The `[[rules]]` of a TOML file: read, each with the line that it is on, and written."""

import math
import re
from collections.abc import Iterable
from datetime import date, time
from pathlib import Path
from typing import Any, get_args

from misstep.core import jsontext
from misstep.core.errors import SettingsError, suggestion
from misstep.core.rule import NAME, Place, Rule
from misstep.core.taxonomy import Impact, Side

_HEADER = re.compile(r"\s*\[\[\s*rules\s*\]\]")
_WHEN = re.compile(r"""\s*when\s*=\s*(?P<opens_below>(?:'''|\"\"\")\s*$)?""")
_CHOICES = {"side": get_args(Side), "impact": get_args(Impact), "standing": ("failure", "note")}
_KEYS = ("name", "title", "clause", "relies_on", "handbook", "mode", "fix", *_CHOICES, "constants", "applies", "when")
_UNFIT_FOR_A_LITERAL = re.compile(r"'''|[\x00-\x08\x0b-\x1f\x7f]")
_DEEPEST_CONSTANT = 8


def read_rules(tables: Any, constants: Any, text: str, file: Path) -> list[Rule]:
    """`constants` are for all the file's rules."""
    if problem := problem_with_constants(constants):
        raise SettingsError(f"{file}: {problem}")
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
        lists = {"constants": constants | table.get("constants", {}), "relies_on": tuple(table.get("relies_on", ()))}
        rules.append(Rule(**table | lists, place=Place(str(file), line)))
    return rules


def problem_with(table: dict[str, Any]) -> str | None:
    for key, value in table.items():
        if key not in _KEYS:
            hint = suggestion(key, _KEYS, f"It takes {', '.join(_KEYS)}.")
            return f"a rule has no setting `{key}`. {hint}"
        if key == "relies_on" and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            return "a rule's `relies_on` must be a list of clauses, each in quotes."
        if key not in ("constants", "relies_on") and not isinstance(value, str):
            return f"a rule's `{key}` must be text in quotes."
        if key in _CHOICES and value not in _CHOICES[key]:
            return f"a rule's `{key}` is {value}, and must be one of {', '.join(_CHOICES[key])}."
    if missing := [key for key in ("name", "when") if key not in table]:
        return f"this rule has no `{missing[0]}`."
    for key in (key for key in ("name", "mode") if key in table and not re.match(NAME, table[key])):
        return f"the {key} {table[key]!r} must be of letters, digits, - and _, since it becomes a mode's slug."
    return problem_with_constants(table.get("constants", {}))


def problem_with_constants(constants: Any) -> str | None:
    if not isinstance(constants, dict):
        return "`constants` must be a table of names and values."
    for name, value in constants.items():
        if not (name.isascii() and name.isidentifier()):
            return f"the constant {name!r} must have a name of letters, digits and _."
        if isinstance(value, date | time):
            return f"the constant {name} is a date or a time. Put it in quotes."
        if not _is_plain(value, 0):
            return f"the constant {name} must be text, a number, true or false, or a list or a table of those."
    return None


def _is_plain(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST_CONSTANT and all(_is_plain(each, depth + 1) for each in items)
    return isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 2**63 and math.isfinite(value))


def rules_as_toml(rules: Iterable[Rule]) -> str:
    blank, tables = Rule(name="", when=""), []
    for rule in rules:
        given = {key: getattr(rule, key) for key in _KEYS} | {"standing": "note" if rule.is_a_note else "failure"}
        lines = (
            f"{key} = {_code(value) if key in ('applies', 'when') else _toml(value)}\n"
            for key, value in given.items()
            if value != getattr(blank, key)
        )
        tables.append(f"[[rules]]\n{''.join(lines)}")
    return "\n".join(tables)


def _code(text: str) -> str:
    return _toml(text) if _UNFIT_FOR_A_LITERAL.search(text) else f"'''\n{text.strip()}\n'''"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(item)}' for key, item in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return jsontext.dumps(value).replace("\x7f", "\\u007f")
