"""A run's final assessment, once it has been set beside the others."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from misstep.baseline import Baseline, Examined, Panel, by_task, doubts, panel_of, ranked_hits_in
from misstep.core.finding import Assessment, Diagnosis, Finding, Suspect
from misstep.core.hit import Hit, RankedHit, finding_of, findings_of
from misstep.facts.view import Facts
from misstep.modes import GUESS, diagnose, diagnosed, rank_steps, worst_diagnosis

_RUNNERS_UP = 3


def conclude(
    runs: Sequence[Examined], baseline: Baseline, facts_of: Callable[[str], Facts], beside: Sequence[Examined] = ()
) -> Iterator[Assessment]:
    """`runs` and those `beside` them, which are not concluded, make whole tasks.

    `facts_of` takes an id, and is called only where a step must be quoted or ranked.
    """
    wanted = {run.assessment.id for run in runs}
    tasks = by_task([*runs, *beside])
    risks = baseline.risk.scores(tasks, wanted)
    for task in tasks:
        own_runs, panel = [run for run in task if run.assessment.id in wanted], Panel(panel_of(task))
        hits_of = {run.assessment.id: ranked_hits_in(run, panel, baseline.patterns) for run in own_runs}
        by_a_rule = {name for name, seen in hits_of.items() if any(s.kind.support and not s.hit.doubtful for s in seen)}
        doubted = doubts(task, baseline.models, by_a_rule)
        for run in own_runs:
            risk = risks[run.assessment.id]
            assessment = replace(
                run.assessment,
                risk=risk.value,
                risk_calibrated=risk.calibrated,
                risk_reasons=risk.reasons,
                doubt=doubted.get(run.assessment.id),
            )
            seen = hits_of[assessment.id]
            if seen or (assessment.outcome == "fail" and assessment.steps and not run.is_void):
                assessment = _explained(assessment, facts_of(assessment.id), seen, baseline)
            yield assessment


def _explained(assessment: Assessment, facts: Facts, seen: Sequence[RankedHit], baseline: Baseline) -> Assessment:
    if assessment.doubt and assessment.doubt.verdict == "label_problem":
        seen = [each.as_note() for each in seen]
    checked = assessment.findings
    if seen:
        assessment = diagnosed(assessment, facts, [*checked, *_findings(facts, seen)], baseline.kinds)
        merged = [replace(d, cause=baseline.merged.get(d.cause, d.cause)) for d in assessment.diagnoses]
        assessment = _with(assessment, merged)
    if assessment.outcome != "fail" or not (suspects := rank_steps(facts, checked)):
        return assessment
    suspects = facts.secrets.hide(suspects) if facts.secrets else suspects
    if root := assessment.fault:
        return _with(assessment, [_beside(d, suspects) if d is root else d for d in assessment.diagnoses])
    best, *others = suspects
    finding = finding_of(GUESS, Hit(best.step, best.quote, best.why), f"check:{GUESS.name}")
    (guess,) = diagnose(facts, [finding], baseline.kinds)
    verdict = assessment.doubt.verdict if assessment.doubt else "unsure"
    findings = sorted([*assessment.findings, replace(finding, standing="note")], key=lambda each: each.step)
    guess = replace(guess, verdict=verdict, confidence=best.confidence, runners_up=others)
    return _with(replace(assessment, findings=findings), [guess, *assessment.diagnoses])


def _beside(root: Diagnosis, suspects: Sequence[Suspect]) -> Diagnosis:
    """The ranking shares out whatever doubt the root's own evidence leaves."""
    doubt = 1 - (root.confidence or 0.0)
    shared = [replace(each, confidence=round(doubt * each.confidence, 4)) for each in suspects]
    confidence = round(1 - doubt + sum(each.confidence for each in shared if each.step == root.step), 4)
    return replace(root, confidence=confidence, runners_up=[s for s in shared if s.step != root.step][:_RUNNERS_UP])


def _with(assessment: Assessment, diagnoses: list[Diagnosis]) -> Assessment:
    return replace(assessment, diagnoses=diagnoses, diagnosis=worst_diagnosis(diagnoses))


def _findings(facts: Facts, seen: Sequence[RankedHit]) -> Iterator[Finding]:
    for _, same in groupby(sorted(seen, key=lambda each: each.kind.name), key=lambda each: each.kind.name):
        group = list(same)
        yield from findings_of(group[0].kind, (_quoted(facts, each.hit) for each in group), group[0].by)


def _quoted(facts: Facts, hit: Hit) -> Hit:
    calls = facts.calls_between(hit.step, hit.step + 1)
    call = next((each for each in calls if each.name == hit.tool), None)
    if call is None:
        return hit._replace(quote=facts.quote_of(hit.step))
    return hit._replace(quote=call.quote, irreversible=call.left_a_mark)
