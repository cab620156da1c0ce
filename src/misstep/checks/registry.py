"""How a check is written and found. Any module under this package that uses `@check` adds one."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from misstep.core.errors import InputError, suggestion
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts import Facts

__all__ = ["Check", "Hit", "check", "checks", "kinds"]

CheckFunction = Callable[[Facts], Iterable[Hit]]


class Check(NamedTuple):
    kind: Kind
    run: CheckFunction


_registered: dict[str, Check] = {}


def check(kind: Kind) -> Callable[[CheckFunction], CheckFunction]:
    def register(run: CheckFunction) -> CheckFunction:
        _registered[kind.name] = Check(kind, run)
        return run

    return register


@cache
def checks() -> list[Check]:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        importlib.import_module(module.name)
    return [_registered[name] for name in sorted(_registered)]


def run_check(name: str, facts: Facts) -> Iterable[Hit]:
    """What one check sees, whether or not the run recovered."""
    if name not in kinds():
        raise InputError(f"{name} is not a check. {suggestion(name, kinds(), 'docs/checks.md lists them.')}")
    return _registered[name].run(facts)


@cache
def kinds() -> dict[str, Kind]:
    return {each.kind.name: each.kind for each in checks()}
