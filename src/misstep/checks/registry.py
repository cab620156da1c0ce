"""How a check is written and found. Any module under this package that uses `@check` adds one."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from misstep.core.finding import Kind
from misstep.core.taxonomy import Impact
from misstep.facts import Facts


class Hit(NamedTuple):
    """What a check saw. Its kind supplies the rest of the finding."""

    step: int
    quote: str
    explanation: str
    recovered: bool = False
    tool: str | None = None
    detail: str | None = None
    related: Sequence[int] = ()
    impact: Impact | None = None
    irreversible: bool = False
    doubtful: bool = False
    """Worth a note on the trace, but too often harmless to count as a failure."""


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


def kinds() -> dict[str, Kind]:
    return {each.kind.name: each.kind for each in checks()}
