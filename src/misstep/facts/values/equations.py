"""The sums that a text writes out in full, such as `3 * $40 + $15 = $135`."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_FIGURE = r"[$€£]?(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,9})(?:\.\d{1,4})?"
_TERM = rf"\({{0,2}}{_FIGURE}\){{0,2}}"
# The sum must open a line or follow a colon or another `=`, since words before it may be one of its terms.
_LEFT = re.compile(rf"(?:^[-•] |^|: |= )({_TERM}(?: [-+×x*/÷] {_TERM}){{1,12}}) $")
_RIGHT = re.compile(rf" ({_FIGURE})(?![\w%]|[.,:/]\d| [-+×x*/÷] | ?(?:k|m|thousand|million|cents)\b)")
_SPELLED = str.maketrans({"×": "*", "x": "*", "÷": "/", **dict.fromkeys("$€£,")})
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST_LINE = 400
_MOST_LINES = 200


class Equation(NamedTuple):
    line: str
    """Verbatim."""
    stated: float
    actual: float


def wrong_equations(text: str) -> Iterator[Equation]:
    """Those that rounding does not explain.

    >>> [each.actual for each in wrong_equations("Total: 3 * $40 + $15 = **$125**\\nEach: 10 / 3 = 3.3")]
    [135.0]
    """
    lines = text.split("\n", _MOST_LINES)[:_MOST_LINES] if " = " in text else ()
    for line in (each for each in lines if " = " in each and len(each) <= _LONGEST_LINE):
        bare = line.replace("**", "").strip()
        for place in (found.start() for found in re.finditer("=", bare)):
            if (left := _LEFT.search(bare[:place])) and (right := _RIGHT.match(bare, place + 1)):
                stated, actual = right[1].translate(_SPELLED), _worked_out(left[1].translate(_SPELLED))
                if actual is not None and abs(abs(actual) - float(stated)) > _leeway(stated):
                    yield Equation(line.strip(), float(stated), actual)


def _leeway(stated: str) -> float:
    return max(10.0 ** -len(stated.partition(".")[2]), 0.03, float(stated) / 500)


def _worked_out(expression: str) -> float | None:
    try:
        return _value(ast.parse(expression, mode="eval").body)
    except (SyntaxError, ZeroDivisionError):
        return None


def _value(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    return float(ast.literal_eval(node))
