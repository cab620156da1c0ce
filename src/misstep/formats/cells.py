"""Read a table's cells, which are usually text whatever they stand for."""

import ast
import re
import unicodedata
import warnings
from typing import Any

import msgspec

from misstep.core import jsontext
from misstep.core.trace import Outcome
from misstep.formats.fields import as_number, as_outcome

_PLACEHOLDERS = frozenset(("", "-", "–", "—", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n"))
_VERDICTS: dict[str, Outcome] = {
    **dict.fromkeys("yes y t correct successful resolved wahr vrai verdadero ✓ ✔ ✅".split(), "pass"),
    **dict.fromkeys("no n f incorrect unsuccessful unresolved falsch faux falso ✗ ✘ ❌".split(), "fail"),
}
_NAMES_THE_OUTCOME = re.compile(r"pass|fail|succe|unsucce", re.IGNORECASE)
_THOUSANDS_OR_DECIMAL = re.compile(r"-?[1-9]\d{0,2},\d{3}")
# Python's parser needs about a hundred times the memory of its text.
_LONGEST_LITERAL = 2**23
_PYTHON_CALL = re.compile(r"[\w.]+\(")
_NOT_PYTHON = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def is_blank(cell: Any) -> bool:
    """Empty, or what databases and data frames write for that."""
    return cell is None or (isinstance(cell, str) and len(cell) < 10 and cell.strip().lower() in _PLACEHOLDERS)


def read_number(cell: Any, *, decimal_comma: bool = False) -> float | None:
    """Takes a decimal comma, grouped digits and per cent. It takes 1,234 only if commas are known to be decimal."""
    if not isinstance(cell, str):
        return as_number(cell)
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-")
    if "_" in text or (_THOUSANDS_OR_DECIMAL.fullmatch(text) and not decimal_comma):
        return None
    if text.count(",") == 1 and text.rfind(",") > text.rfind("."):
        text = text.replace(".", "").replace(",", ".")
    number = as_number(re.sub(r",(?=\d{3}\b)", "", text).removesuffix("%"))
    return number / 100 if number is not None and text.endswith("%") else number


def read_verdict(cell: Any, *, inverted: bool = False) -> Outcome | None:
    """`inverted` is for a column that answers "did it fail?"."""
    word = str(cell).strip().lower()
    verdict = as_outcome(word) or _VERDICTS.get(word) or as_outcome(read_number(word))
    if verdict and inverted and not _NAMES_THE_OUTCOME.match(word):
        return "fail" if verdict == "pass" else "pass"
    return verdict


def read_structure(cell: Any) -> Any:
    """The list or object that a cell holds as JSON or as a Python literal, or else the cell."""
    if not isinstance(cell, str):
        return cell
    try:
        value = jsontext.loads(cell)
        value = jsontext.loads_or_none(value) if isinstance(value, str) else value
    except ValueError:
        value = _literal(cell.strip())
    return value if isinstance(value, dict | list) else cell


def read_python_calls(cell: Any) -> list[dict[str, Any]] | None:
    """Calls written as `weather(city='Oslo')`, one to a line."""
    if not isinstance(cell, str) or not _PYTHON_CALL.match(cell) or len(cell) > _LONGEST_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            calls = [_python_call(statement) for statement in ast.parse(cell).body]
        found: list[dict[str, Any]] = jsontext.storable(msgspec.to_builtins(calls))
    except _NOT_PYTHON:
        return None
    return found


def _python_call(statement: ast.stmt) -> dict[str, Any]:
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or call.args:
        raise ValueError
    arguments = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    return {"name": ast.unparse(call.func), "arguments": arguments}


def _literal(text: str) -> Any:
    if text[:1] not in ("[", "{") or len(text) > _LONGEST_LITERAL:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints an array with line breaks between its items, and no commas.
            return jsontext.storable(msgspec.to_builtins(ast.literal_eval(text.replace("}\n {", "}, {"))))
    except _NOT_PYTHON:
        return None
