"""Run every check on one trace and draw the conclusions."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from misstep.checks.declared.output import answer_validator
from misstep.checks.gaps import gaps_in
from misstep.checks.registry import checks, kinds
from misstep.core.errors import RuleError, SettingsError, suggestion
from misstep.core.finding import Assessment, Finding, Gap, Kind
from misstep.core.hit import Hit, findings_of
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.core.trace import Trace, conversation_digest
from misstep.facts import Facts
from misstep.facts.diagnosis import diagnosed, risk
from misstep.facts.portrait import portrait_of
from misstep.facts.signs import signs_of
from misstep.facts.sketching import sketch_of


def validate_settings(settings: Settings) -> None:
    """Stop before any trace is read if the settings cannot be followed."""
    for name in settings.scan.disabled_checks:
        if name not in kinds():
            hint = suggestion(name, kinds(), "docs/checks.md lists them.")
            raise SettingsError(f"scan.disabled_checks names {name}, which is not a check. {hint}")
    answer_validator(settings)


class OwnCheck(NamedTuple):
    """A user's rule or Python check. It runs after the built-in checks, and sees their findings."""

    kind: Kind
    by: str
    run: Callable[[Facts, Sequence[Finding]], Iterable[Hit]]


def assess(trace: Trace, settings: Settings) -> Assessment:
    """What the checks find in a trace by itself. Its risk counts their findings and nothing else."""
    return _assess(trace, settings, ())[0]


def examine(trace: Trace, settings: Settings, own: Sequence[OwnCheck] = ()) -> Examined:
    """An assessment, with the sketch by which the run is compared with others."""
    assessment, facts = _assess(trace, settings, own)
    try:
        # Other runs' findings and mined rules repeat what a sketch holds.
        shown = Facts(facts.secrets.hide(facts.trace, apart=True), settings) if facts.secrets else facts
        return Examined(assessment, sketch_of(shown), portrait_of(shown), signs_of(facts))
    except Exception as error:
        assessment.not_assessed.append(_crash("Not compared with other runs: sketching it", error))
        blank = Facts(Trace(messages=[], invalid=trace.invalid), settings)
        return Examined(assessment, sketch_of(blank), portrait_of(blank), signs_of(blank))


def run_own(own: Sequence[OwnCheck], facts: Facts, built_in: Sequence[Finding]) -> tuple[list[Finding], list[Gap]]:
    findings, gaps = [], []
    for each in own:
        try:
            findings += findings_of(each.kind, each.run(facts, built_in), each.by)
        except Exception as error:
            reason = error if isinstance(error, RuleError) else f"{type(error).__name__}: {error}"
            gaps.append(Gap(f"Not assessed: {each.by.replace(':', ' ')} failed with {reason}.", "Mend it."))
    return findings, gaps


def _assess(trace: Trace, settings: Settings, own: Sequence[OwnCheck]) -> tuple[Assessment, Facts]:
    findings: list[Finding] = []
    try:
        facts = Facts(trace, settings)
        gaps = gaps_in(facts)
        disabled = settings.scan.disabled_checks
        enabled = [each for each in checks() if each.kind.name not in disabled] if disabled else checks()
    except Exception as error:
        facts = Facts(Trace(messages=[]), settings)
        gaps, enabled, own = [_crash("Nothing was assessed: reading the run", error)], [], ()
    for each in enabled:
        try:
            if hits := list(each.run(facts)):
                findings += _verified(each.kind, hits, facts)
        except Exception as error:
            gaps.append(_crash(f"Not assessed: check {each.kind.name}", error))
    own_findings, own_gaps = run_own(own, facts, findings)
    # What a probe planted is the question that it asks, and no fault of the run's.
    planted = {step for step, each in enumerate(facts.messages) if trace.generated and each.metadata.get("planted")}
    findings = [replace(each, standing="note") if each.step in planted else each for each in findings]
    known = kinds() | {each.kind.name: each.kind for each in own}
    blank = Assessment(
        id=trace.id,
        task=trace.task,
        agent=trace.agent,
        model=trace.model,
        outcome=trace.outcome,
        risk=risk(findings + own_findings, known),
        impact=None,
        findings=[],
        diagnosis=None,
        diagnoses=[],
        not_assessed=facts.secrets.hide(gaps + own_gaps) if facts.secrets else gaps + own_gaps,
        steps=len(trace.messages),
        tools_called=sorted({call.name for call in facts.calls}),
        siblings=facts.siblings,
        digest=conversation_digest(trace.messages),
        synthetic=trace.synthetic,
        generated=trace.generated,
    )
    return diagnosed(blank, facts, findings + own_findings, known), facts


def _verified(kind: Kind, hits: list[Hit], facts: Facts) -> list[Finding]:
    found = findings_of(kind, hits, f"check:{kind.name}")
    for finding in found:
        if facts.messages and not any(finding.quote in text for text in facts.messages[finding.step].texts()):
            raise ValueError(f"its quote is not in step {finding.step}")
    return found


def _crash(what: str, error: Exception) -> Gap:
    return Gap(f"{what} raised {type(error).__name__}: {error}", "This is a fault in misstep. Please report it.")
