"""All that is run on each trace: the built-in checks, the user's own, and the store's rules."""

from collections.abc import Sequence

from misstep.checks import examine, validate_settings
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.core.trace import Trace
from misstep.rules import PythonCheck
from misstep.store import TraceStore
from misstep.workflows.context import checks_digest
from misstep.workflows.own_checks import from_rule, own_checks, python_checks


class Examiner:
    """Settings that cannot be followed are refused when it is made, before any trace is read."""

    def __init__(self, settings: Settings, checks: Sequence[PythonCheck] = ()) -> None:
        validate_settings(settings)
        python = python_checks(checks)
        self._settings = settings
        self._own = self._given = own_checks(settings, python)
        self.checked_with = checks_digest(settings, python)

    def take_rules(self, held: TraceStore) -> None:
        held.rules.keep_kinds(each.kind for each in self._given)
        names = {each.kind.name for each in self._given}
        stored = (rule for rule in held.rules.all() if rule.runs and rule.name not in names)
        self._own = [*self._given, *map(from_rule, stored)]

    def __call__(self, trace: Trace) -> Examined:
        return examine(trace, self._settings, self._own)
