"""A reader's claim about one step, in the records that the checks use."""

from msgspec.structs import replace

from misstep.core.finding import Diagnosis, Finding, Kind
from misstep.core.hit import Hit, finding_of
from misstep.core.rule import plain_kind
from misstep.core.taxonomy import Impact, crosswalk
from misstep.facts.quoting import fit_to_show
from misstep.facts.view import Facts
from misstep.modes import diagnose


def kind_of(name: str, pattern: str, impact: Impact, fix: str, title: str = "", definition: str = "") -> Kind:
    side = crosswalk()[pattern].side
    return plain_kind(name=name, title=title, definition=definition, fix=fix, side=side, impact=impact, pattern=pattern)


def proposed(facts: Facts, kind: Kind, step: int, quote: str, explanation: str, by: str) -> tuple[Finding, Diagnosis]:
    calls = facts.calls_between(step, step + 1)
    call = next((each for each in calls if quote in each.written), next(iter(calls), None))
    lasting = bool(call and call.left_a_mark)
    hit = Hit(step, quote, explanation, tool=call.name if call else None, irreversible=lasting)
    finding = fit_to_show(finding_of(kind, hit, by), facts)
    if finding.standing == "note":
        finding.standing = "failure"
    (diagnosis,) = diagnose(facts, [finding], {kind.name: kind})
    return finding, replace(diagnosis, confidence=None)
