"""Findings to a diagnosis: the earliest failure that each episode never recovered from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from misstep.core.finding import Assessment, Diagnosis, Finding, Kind, in_project
from misstep.core.taxonomy import IMPACT_WEIGHTS, Impact, Verdict, crosswalk, worst
from misstep.core.trace import Outcome
from misstep.facts.calls.call import Call
from misstep.facts.coding.sessions import in_their_files, project_of
from misstep.facts.quoting import fit_to_show
from misstep.facts.view import Facts
from misstep.modes.waste import wastes_of

_MOST_LATER_FAILURES = 5


def diagnosed(
    assessment: Assessment, facts: Facts, findings: Sequence[Finding], kinds: Mapping[str, Kind]
) -> Assessment:
    """The assessment with these findings, and what follows from them."""
    ordered = sorted((fit_to_show(each, facts) for each in findings), key=lambda finding: (finding.step, finding.kind))
    diagnoses, friction = _costed(facts, diagnose(facts, ordered, kinds), _got_past(facts, ordered), kinds)
    diagnosis = worst_diagnosis(diagnoses)
    impact = impact_of(diagnosis, assessment.outcome)
    assessment = replace(assessment, findings=ordered, friction=friction, project=project_of(facts.trace))
    return replace(assessment, diagnoses=diagnoses, diagnosis=diagnosis, impact=impact)


def _got_past(facts: Facts, ordered: Sequence[Finding]) -> list[Finding]:
    """The friction, and the failures that the run recovered from, unless another of these covers them."""
    kept, covered = dict[tuple[str, int], Finding](), 0
    steps = {each.step for each in ordered if each.standing == "friction"}
    for each in (each for each in ordered if each.recovered and each.standing in ("failure", "friction")):
        span = range(each.step, _recovery(facts, each))
        if each.standing == "friction" or (each.step >= covered and steps.isdisjoint(span) and not each.timing):
            kept.setdefault((each.kind, each.step), each)
            covered = max(covered, span.stop)
    return list(kept.values())


def _costed(
    facts: Facts, diagnoses: list[Diagnosis], passed: Sequence[Finding], kinds: Mapping[str, Kind]
) -> tuple[list[Diagnosis], list[Diagnosis]]:
    """The diagnoses, and one for each finding that the run got past, with what was spent on each."""
    if not facts.messages or not (diagnoses or passed):
        return diagnoses, []
    spans = [
        range(each.step, each.step + 1 if each.blemish else facts.episodes[each.episode].end) for each in diagnoses
    ]
    spans += (range(each.step, _recovery(facts, each)) for each in passed)
    every = [*diagnoses, *(_diagnosis(facts, [each], kinds[each.kind]) for each in passed)]
    costed = [replace(each, wasted=waste) for each, waste in zip(every, wastes_of(facts, spans), strict=True)]
    return costed[: len(diagnoses)], costed[len(diagnoses) :]


def _recovery(facts: Facts, finding: Finding) -> int:
    if finding.until:
        return finding.until
    last, end = max([finding.step, *finding.related_steps]), facts.episodes[facts.episode_at(finding.step)].end
    worked = facts.fruitful.having(_names, finding.tool).first(last + 1, end) or facts.fruitful.first(last + 1, end)
    return worked.step if worked else last + 1


def _names(call: Call) -> list[str]:
    return [call.name]


def impact_of(diagnosis: Diagnosis | None, outcome: Outcome | None) -> Impact | None:
    # A run known to have failed, with no sign of it, failed silently.
    if outcome == "fail" and (diagnosis is None or diagnosis.blemish):
        return "silent"
    return diagnosis.impact if diagnosis else None


def diagnose(facts: Facts, findings: Sequence[Finding], kinds: Mapping[str, Kind]) -> list[Diagnosis]:
    """One for each episode that has an unrecovered failure or test fault, and then one for each kind of blemish."""
    by_episode, blemishes = defaultdict(list), defaultdict(list)
    for finding in [each for each in findings if kinds[each.kind].voids_run] or findings:
        if finding.stands and kinds[finding.kind].blemish:
            blemishes[finding.kind].append(finding)
        elif finding.stands:
            by_episode[facts.episode_at(finding.step)].append(finding)
    chains = [
        sorted(found, key=lambda f: _precedence(facts, f, kinds[f.kind])) for _, found in sorted(by_episode.items())
    ]
    chains += ([min(found, key=lambda f: f.step)] for found in blemishes.values())
    return [_with_later_failures(facts, chain, kinds) for chain in chains]


def _with_later_failures(facts: Facts, chain: list[Finding], kinds: Mapping[str, Kind]) -> Diagnosis:
    causes = [kinds[each.kind].slug_for(each.tool, each.detail) for each in chain]
    starts = [causes.index(cause) for cause in list(dict.fromkeys(causes))[: 1 + _MOST_LATER_FAILURES]]
    root, *later = (_diagnosis(facts, chain[start:], kinds[chain[start].kind]) for start in starts)
    return replace(root, later_failures=[replace(each, is_later=True) for each in later])


def worst_diagnosis(diagnoses: Sequence[Diagnosis]) -> Diagnosis | None:
    return max(
        diagnoses,
        key=lambda d: (not d.blemish, d.verdict != "harness_error", IMPACT_WEIGHTS[d.impact], -d.step),
        default=None,
    )


def _precedence(facts: Facts, finding: Finding, kind: Kind) -> tuple[bool, int, bool, bool, bool, float, str]:
    calls = (call for call in facts.calls_between(finding.step, finding.step + 1) if call.name == finding.tool)
    led_nowhere = kind.contained and all(call.succeeded and not call.found_nothing for call in calls)
    # The model is the easy one to blame, so at one step every other side is looked at first.
    blames_model = crosswalk()[kind.pattern].side == "model"
    return led_nowhere, finding.step, kind.symptom, blames_model, not kind.is_of_a_clause, -kind.weight, kind.name


def _diagnosis(facts: Facts, chain: list[Finding], kind: Kind) -> Diagnosis:
    root, pattern = chain[0], crosswalk()[kind.pattern]
    verdict: Verdict = "genuine"
    if root.standing == "test_fault":
        verdict = "harness_error"
    elif facts.trace.outcome == "pass" and not (kind.blemish or root.recovered):
        verdict = "label_problem"
    cause = kind.slug_for(root.tool, root.detail) + "-then-recovers" * (root.recovered and root.standing == "failure")
    return Diagnosis(
        verdict=verdict,
        step=root.step,
        speaker=facts.speaker(root.step) if facts.messages else "",
        side=pattern.side,
        interaction=pattern.interaction,
        module=pattern.module,
        category=pattern.category,
        fix_vector=pattern.fix_vector,
        by=root.by,
        kind=kind.name,
        cause=in_project(cause, project_of(facts.trace)) if kind.per_project or root.recovered else cause,
        impact=worst(finding.impact for finding in chain),
        irreversible=any(finding.irreversible for finding in chain),
        episode=facts.episode_at(root.step),
        consequences=sorted({finding.step for finding in chain if finding.step > root.step}),
        fix=in_their_files(root.fix or kind.fix_for(root.tool, root.detail), [facts.trace.agent]),
        confidence=None if kind.blemish else kind.weight,
        blemish=kind.blemish,
        is_friction=root.recovered,
    )
