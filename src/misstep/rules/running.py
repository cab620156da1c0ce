"""The user's rules and Python checks, made ready to run beside the built-in checks."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from misstep.core.errors import RuleError
from misstep.core.finding import Finding, Gap, Kind
from misstep.core.hit import Hit, findings_of
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.rules.evaluation import evaluate
from misstep.rules.language import compile_rule
from misstep.rules.plugins import PythonCheck, installed_checks


class OwnCheck(NamedTuple):
    """A user's rule or Python check. It runs after the built-in checks, and sees their findings."""

    kind: Kind
    by: str
    run: Callable[[Facts, Sequence[Finding]], Iterable[Hit]]


def run_own(own: Sequence[OwnCheck], facts: Facts, built_in: Sequence[Finding]) -> tuple[list[Finding], list[Gap]]:
    findings, gaps = [], []
    for each in own:
        try:
            findings += findings_of(each.kind, each.run(facts, built_in), each.by)
        except Exception as error:
            reason = error if isinstance(error, RuleError) else f"{type(error).__name__}: {error}"
            gaps.append(Gap(f"Not assessed: {each.by.replace(':', ' ')} failed with {reason}.", "Mend it."))
    return findings, gaps


def python_checks(given: Sequence[PythonCheck] = ()) -> list[PythonCheck]:
    if strays := [each for each in given if not isinstance(each, PythonCheck)]:
        raise RuleError(f"{strays[0]!r} is not a check. Mark the function with @misstep.check(NAME).")
    return [*installed_checks(), *(each for each in given if each not in installed_checks())]


def own_checks(settings: Settings, python: Sequence[PythonCheck], built_in: Container[str]) -> list[OwnCheck]:
    """A rule that cannot run is refused here, before any trace is read."""
    own = [*map(from_rule, settings.rules), *map(from_python, python)]
    for name, uses in Counter(each.kind.name for each in own).items():
        if uses > 1 or name in built_in:
            places = [f"{r.place.file}:{r.place.line}: " for r in settings.rules if r.name == name and r.place]
            other = "a built-in check" if name in built_in else "another rule or check"
            raise RuleError(f"{''.join(places[-1:])}{name} is also the name of {other}. Choose another.")
    return own


def from_rule(rule: Rule) -> OwnCheck:
    compile_rule(rule)
    return OwnCheck(rule.kind, rule.by, partial(_hits, rule))


def from_python(check: PythonCheck) -> OwnCheck:
    return OwnCheck(check.kind, f"check:{check.kind.name}", check.hits)


def _hits(rule: Rule, facts: Facts, findings: Sequence[Finding]) -> Iterator[Hit]:
    hits, _, errors = evaluate(rule, facts, findings)
    if errors and not hits:
        raise RuleError(min(errors))
    # A mined rule only goes with failure, so it is no ground for doubting a pass.
    return (hit._replace(doubtful=rule.author == "mining" and facts.trace.outcome == "pass") for hit in hits)
