"""How a check is written and found. Any module under a package of checks that uses `@check` adds one."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts

CheckFunction = Callable[[Facts], Iterable[Hit]]


class Check(NamedTuple):
    kind: Kind
    run: CheckFunction


def check(kind: Kind) -> Callable[[CheckFunction], Check]:
    return partial(Check, kind)


def checks_in(package: str) -> list[Check]:
    names = (each.name for each in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."))
    members = (member for name in names for member in vars(importlib.import_module(name)).values())
    return list({each.kind.name: each for each in members if isinstance(each, Check)}.values())
