"""All that is run on each trace: the built-in checks, the user's own, and the store's rules."""

from collections.abc import Callable, Sequence
from typing import Any

from misstep.checks import answer_validator
from misstep.core.errors import SettingsError, suggestion
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.trace import Trace
from misstep.modes import Analysis, Catalogue, Store, checks_digest, kinds
from misstep.rules import PythonCheck, from_rule, own_checks, python_checks
from misstep.scanning.examining import examine


def validate_settings(settings: Settings) -> None:
    """Stop before any trace is read if the settings cannot be followed."""
    for name in settings.scan.disabled_checks:
        if name not in kinds():
            hint = suggestion(name, kinds(), "docs/checks.md lists them.")
            raise SettingsError(f"scan.disabled_checks names {name}, which is not a check. {hint}")
    answer_validator(settings)


class Examiner:
    """Settings that cannot be followed are refused when it is made, before any trace is read."""

    def __init__(self, settings: Settings, checks: Sequence[PythonCheck] = (), stored: Sequence[Rule] = ()) -> None:
        validate_settings(settings)
        python = python_checks(checks)
        self.settings, self._given = settings, own_checks(settings, python, Catalogue())
        self._use(stored)
        self.checked_with = checks_digest(settings, python)

    def take_rules(self, held: Store) -> None:
        held.rules.keep_kinds(each.kind for each in self._given)
        self._use(held.rules.all())

    def __call__(self, trace: Trace) -> Analysis:
        return examine(trace, self.settings, self._own)

    def __reduce__(self) -> tuple[Callable[..., "Examiner"], tuple[Any, ...]]:
        """Another process finds the installed checks for itself. Those that a caller passed cannot be sent."""
        return Examiner, (self.settings, (), self._stored)

    def _use(self, stored: Sequence[Rule]) -> None:
        names = {each.kind.name for each in self._given}
        self._stored = [rule for rule in stored if rule.runs and rule.name not in names]
        self._own = [*self._given, *map(from_rule, self._stored)]
