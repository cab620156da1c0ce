"""Run every check on one trace and draw the conclusions."""

import difflib

from misstep.checks.declared.output import answer_validator
from misstep.checks.gaps import gaps_in
from misstep.checks.registry import Check, Hit, checks, kinds
from misstep.core.errors import SettingsError
from misstep.core.finding import Assessment, Finding, Gap, Kind
from misstep.core.settings import Settings
from misstep.core.taxonomy import Impact, crosswalk
from misstep.core.trace import Trace, conversation_digest
from misstep.facts import Facts
from misstep.facts.diagnosis import diagnose, risk, worst_diagnosis

_MOST_FINDINGS_OF_A_KIND = 20


def validate_settings(settings: Settings) -> None:
    """Stop before any trace is read if the settings cannot be followed."""
    for name in settings.scan.disabled_checks:
        if name not in kinds():
            close = difflib.get_close_matches(name, kinds(), n=1)
            hint = f"Did you mean {close[0]}?" if close else "docs/checks.md lists them."
            raise SettingsError(f"scan.disabled_checks names {name}, which is not a check. {hint}")
    answer_validator(settings)


def assess(trace: Trace, settings: Settings) -> Assessment:
    findings: list[Finding] = []
    try:
        facts = Facts(trace, settings)
        gaps = gaps_in(facts)
        enabled = [each for each in checks() if each.kind.name not in settings.scan.disabled_checks]
    except Exception as error:
        facts = Facts(Trace(messages=[]), settings)
        gaps, enabled = [_crash("Nothing was assessed: reading the run", error)], []
    for each in enabled:
        try:
            findings += _run(each, facts)
        except Exception as error:
            gaps.append(_crash(f"Not assessed: check {each.kind.name}", error))
    findings.sort(key=lambda finding: (finding.step, finding.kind))
    diagnoses = diagnose(facts, findings, kinds())
    diagnosis = worst_diagnosis(diagnoses)
    # A run known to have failed, with no sign of it, failed silently.
    unexplained: Impact | None = "silent" if trace.outcome == "fail" else None
    return Assessment(
        id=trace.id,
        task=trace.task,
        agent=trace.agent,
        model=trace.model,
        outcome=trace.outcome,
        risk=risk(findings, kinds()),
        impact=diagnosis.impact if diagnosis else unexplained,
        findings=findings,
        diagnosis=diagnosis,
        diagnoses=diagnoses,
        not_assessed=gaps,
        steps=len(trace.messages),
        tools_called=sorted({call.name for call in facts.calls}),
        siblings=facts.siblings,
        digest=conversation_digest(trace.messages),
        synthetic=trace.synthetic,
    )


def _run(each: Check, facts: Facts) -> list[Finding]:
    hits = sorted(each.run(facts), key=lambda hit: (hit.recovered, hit.doubtful, hit.step))
    distinct = {(hit.step, hit.tool): hit for hit in reversed(hits)}
    kept = [hit for hit in hits if distinct[hit.step, hit.tool] is hit][:_MOST_FINDINGS_OF_A_KIND]
    for hit in kept:
        if facts.messages and not any(hit.quote in text for text in facts.messages[hit.step].texts()):
            raise ValueError(f"its quote is not in step {hit.step}")
    return [_finding(each.kind, hit) for hit in kept]


def _finding(kind: Kind, hit: Hit) -> Finding:
    return Finding(
        kind=kind.name,
        step=hit.step,
        quote=hit.quote,
        explanation=hit.explanation,
        recovered=hit.recovered,
        by=f"check:{kind.name}",
        standing="note" if hit.doubtful else kind.standing,
        impact=hit.impact or crosswalk()[kind.pattern].impact,
        irreversible=hit.irreversible,
        tool=hit.tool,
        detail=hit.detail,
        related_steps=list(hit.related),
    )


def _crash(what: str, error: Exception) -> Gap:
    return Gap(f"{what} raised {type(error).__name__}: {error}", "This is a fault in misstep. Please report it.")
