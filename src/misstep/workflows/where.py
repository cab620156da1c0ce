"""Which stored traces an expression holds of."""

from msgspec.structs import replace

from misstep.core.errors import RuleError
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.discover import with_modes
from misstep.facts import Facts
from misstep.rules import compile_filter, matches
from misstep.store import TraceStore


def resolve_where(held: TraceStore, scope: Scope, settings: Settings) -> None:
    """Before the store is given a scope that may hold an expression."""
    if scope.where is not None:
        held.resolve(scope.where, _satisfying(held, scope, settings))


def _satisfying(held: TraceStore, scope: Scope, settings: Settings) -> list[int]:
    """A run that it cannot be evaluated on is left out, unless no run matches: then the reason is the answer."""
    program, recurring = compile_filter(scope.where or ""), held.recurring_causes(settings.scan.min_runs)
    answers = {
        key: matches(program, Facts(held.trace(key), settings), with_modes(held.analysis.assessment(key), recurring))
        for key in held.keys(replace(scope, where=None, mode=None))
    }
    keys = [key for key, answer in answers.items() if answer is True]
    if not keys and (errors := [answer for answer in answers.values() if isinstance(answer, str)]):
        raise RuleError(f"--where matches nothing, and fails on {len(errors)} of {len(answers)} runs: {errors[0]}.")
    return keys
