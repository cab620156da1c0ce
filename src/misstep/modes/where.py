"""Which stored traces an expression holds of."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from misstep.core.errors import RuleError
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes.tables.runs import Store
from misstep.rules import compile_filter, matches


def resolve_where(held: Store, scope: Scope, settings: Settings) -> None:
    """Before the store is given a scope that may hold an expression."""
    if scope.where is not None:
        answers = holds_of(scope.where, held, held.keys(replace(scope, where=None, mode=None)), settings)
        held.scoping.resolve(scope.where, [key for key, holds in answers.items() if holds])


def holds_of(where: str, held: Store, keys: Sequence[int], settings: Settings) -> dict[int, bool]:
    """A run that it cannot be evaluated on is left out, unless no run matches: then the reason is the answer."""
    test = tester(where, held, settings)
    answers = {key: test(key) for key in keys}
    if True not in answers.values() and (errors := [each for each in answers.values() if isinstance(each, str)]):
        raise RuleError(f"--where matches nothing, and fails on {len(errors)} of {len(answers)} runs: {errors[0]}.")
    return {key: answer is True for key, answer in answers.items()}


def tester(where: str, held: Store, settings: Settings) -> Callable[[int], bool | str]:
    """Takes a trace's key. A text says why the expression could not be evaluated."""
    program, recurring = compile_filter(where), held.recurring_causes()
    return lambda key: matches(
        program, Facts(held.trace(key), settings), recurring.with_modes(held.analysis.assessment(key))
    )
