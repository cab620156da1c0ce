"""Checks written in Python, outside misstep."""

import copy
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any, NamedTuple, get_args

from misstep.core.errors import RuleError
from misstep.core.finding import Finding, Kind
from misstep.core.hit import Hit
from misstep.core.rule import NAME, heading_from, plain_kind
from misstep.core.taxonomy import Impact, Side
from misstep.facts.view import Facts
from misstep.rules.view import view_of

ENTRY_POINT = "misstep.checks"

Function = Callable[[dict[str, Any]], Iterable[tuple[int, str]] | None]


class PythonCheck(NamedTuple):
    kind: Kind
    function: Function

    @property
    def source(self) -> str:
        """Changes when the check does, so that stored runs are checked again."""
        try:
            return inspect.getsource(inspect.getmodule(self.function) or self.function)
        except (OSError, TypeError):
            code = getattr(self.function, "__code__", None)
            return repr((code.co_code, code.co_consts, code.co_names) if code else self.function)

    def hits(self, facts: Facts, findings: Sequence[Finding]) -> Iterator[Hit]:
        for step, explanation in self.function(copy.deepcopy(view_of(facts, findings))) or ():
            if not isinstance(step, int) or not 0 <= step < len(facts.messages):
                raise ValueError(f"the run has no step {step!r}")
            call = next(iter(facts.calls_between(step, step + 1)), None)
            yield Hit(
                step, call.quote if call else facts.quote_of(step), str(explanation), tool=call.name if call else None
            )


def check(
    name: str, *, title: str = "", fix: str = "", side: Side = "model", impact: Impact = "silent"
) -> Callable[[Function], PythonCheck]:
    """Make a check of a function that is given a run's facts and yields a step and an explanation for each failure.

    Pass it to `scan(checks=...)`, or name it in the entry point group `misstep.checks`.
    """
    if not isinstance(name, str) or not re.match(NAME, name):
        raise RuleError('a check needs a name of letters, digits, - and _, as in @misstep.check("big-refund").')
    for label, value, allowed in (("side", side, get_args(Side)), ("impact", impact, get_args(Impact))):
        if value not in allowed:
            raise RuleError(f"check {name}: {label} is {value!r}, and must be one of {', '.join(allowed)}.")

    def make(function: Function) -> PythonCheck:
        heading = title or heading_from(name)
        definition = inspect.getdoc(function) or heading
        return PythonCheck(
            plain_kind(name=name, title=heading, definition=definition, fix=fix, side=side, impact=impact), function
        )

    return make


@cache
def installed_checks() -> list[PythonCheck]:
    """An entry point names one check, or a module of them."""
    found = []
    for point in sorted(entry_points(group=ENTRY_POINT), key=lambda point: point.name):
        where = f"the {ENTRY_POINT} entry point {point.name} ({point.value})"
        try:
            loaded = point.load()
        except Exception as error:
            raise RuleError(f"cannot load {where}: {type(error).__name__}: {error}") from error
        offered = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
        if not (checks := [each for each in offered if isinstance(each, PythonCheck)]):
            raise RuleError(f"{where} holds no function marked with @misstep.check.")
        found += checks
    return found
