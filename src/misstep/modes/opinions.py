"""Lay judges' proposals over an assessment. They change no other trace, and no risk."""

from collections.abc import Sequence

from msgspec.structs import replace

from misstep.core.finding import JUDGED, Assessment, Diagnosis, Opinion
from misstep.modes.clearing import with_the_risk_as_found
from misstep.modes.diagnosis import impact_of, worst_diagnosis
from misstep.modes.judgement import Judgement

_READERS = ("judge:", "person:")


def without_opinions(assessment: Assessment) -> Assessment:
    """As the checks and the comparison left it, before any judge or person spoke."""
    diagnoses = [
        _as_found(each) for each in assessment.diagnoses if not (each.by.startswith(_READERS) or each.is_later)
    ]
    diagnosis = worst_diagnosis(diagnoses)
    return replace(
        with_the_risk_as_found(assessment),
        findings=[each for each in assessment.findings if not each.by.startswith(_READERS)],
        diagnoses=diagnoses,
        diagnosis=diagnosis,
        impact=impact_of(diagnosis, assessment.outcome),
        friction=list(map(_as_found, assessment.friction)),
        judgement=None,
        review=None,
    )


def _as_found(each: Diagnosis) -> Diagnosis:
    return replace(
        each, cause=each.found_as or each.cause, found_as=None, dismissed=None, like=None, status="suspected"
    )


def without_people(assessment: Assessment) -> Assessment:
    """What the machine supposes, in the modes as people have arranged them."""
    diagnoses = [each for each in assessment.diagnoses if not each.by.startswith("person:")]
    diagnoses = [replace(each, dismissed=None) if each.dismissed == "overruled" else each for each in diagnoses]
    standing = [each for each in diagnoses if not each.dismissed]
    root = next((each for each in standing if each.kind == JUDGED), worst_diagnosis(standing))
    return replace(
        assessment, diagnoses=diagnoses, diagnosis=root, impact=impact_of(root, assessment.outcome), review=None
    )


def with_opinions(assessment: Assessment, verdict: Judgement | None, placed: Sequence[Judgement]) -> Assessment:
    """`placed` holds those that put the trace in a mode. What the checks found stays, whatever a judge says."""
    known = {each.cause for each in assessment.causes}
    added = [each for each in placed if each.diagnosis and each.diagnosis.cause not in known]
    cited = [each for each in (verdict, *added) if each and each.diagnosis and each.finding]
    diagnoses = [each.diagnosis for each in cited if each.diagnosis]
    root = assessment.diagnosis
    if verdict and verdict.diagnosis:
        root = verdict.diagnosis
    elif diagnoses and all(each.blemish for each in assessment.causes):
        root = min(diagnoses, key=lambda each: each.step)
    return replace(
        assessment,
        findings=sorted([*assessment.findings, *(e.finding for e in cited if e.finding)], key=lambda each: each.step),
        diagnoses=diagnoses + assessment.diagnoses,
        diagnosis=root,
        impact=impact_of(root, assessment.outcome),
        judgement=Opinion(verdict.by, verdict.status, verdict.verdict, verdict.explanation) if verdict else None,
    )
