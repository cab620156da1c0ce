"""Give each failed run the category that its strongest evidence points to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from misstep.core.finding import AssessedTrace, Finding, Kind
from misstep.core.quotes import excerpt
from misstep.core.settings import Settings
from misstep.core.taxonomy import FIX_VECTORS, Category
from misstep.core.trace import Trace
from misstep.scanning.triaging.evidence import Indication, Run, indications_in
from misstep.scanning.triaging.records import InvalidRun, SuggestedFix, Triage, TriagedRun

ADVICE: dict[Category, str] = {
    "side_effect_safety_violation": "Make each tool that changes or sends something refuse until the user confirms.",
    "policy": "Enforce the rule outside the model, and say in the prompt that no request lifts it.",
    "clarification": "Tell the agent to ask when a request fits several things or lacks a value that it needs.",
    "tool_affordance": "Say what each tool is for, which comes first, and where its arguments come from.",
    "recovery": "Tell the agent to read each result, and to retry or say so when one is an error, empty or partial.",
    "memory": "Tell the agent that a fresh result outranks a stored fact, and to say when two conflict.",
    "planning": "Tell the agent to carry earlier turns' subjects and limits forward, and to finish every part.",
    "template_corruption": "Compare what the model was sent with the conversation, and mend what builds the messages.",
    "sampler_variance": "Lower the temperature for this kind of task.",
    "model_capacity": "Send this kind of task to a model that passes it.",
    "unknown": "Read the run: the evidence fits no category.",
}
_ACROSS_RUNS = 0.9
_MOST_EVIDENCE = 5


class _Setting(NamedTuple):
    """What may differ between one agent's runs of a task."""

    model: str | None
    temperature: float | None


class _Failure(NamedTuple):
    run: Run
    task: tuple[str | None, str | None]
    setting: _Setting


_Outcomes = dict[_Setting, list[bool]]


def triage(assessed: Iterable[AssessedTrace], kinds: Mapping[str, Kind], settings: Settings) -> Triage:
    result = Triage(failed=[], invalid=[], passed=0, undecided=0)
    failures: list[_Failure] = []
    outcomes: dict[tuple[str | None, str | None], _Outcomes] = defaultdict(lambda: defaultdict(list))
    for each in assessed:
        trace, assessment = each.trace, each.assessment
        if trace.invalid:
            result.invalid.append(InvalidRun(trace.id, trace.task, excerpt(trace.invalid)))
            continue
        task, setting = (assessment.siblings, trace.agent), _Setting(trace.model, _temperature(trace))
        if trace.outcome and assessment.siblings:
            outcomes[task][setting].append(trace.outcome == "pass")
        if trace.outcome == "pass":
            result.passed += 1
        elif trace.outcome or assessment.diagnosis:
            failures.append(_Failure(Run(trace, assessment, kinds, settings), task, setting))
        else:
            result.undecided += 1
    for run, task, setting in failures:
        across = _across_runs(setting, outcomes[task]) if run.assessment.outcome else ()
        result.failed.append(_conclude(run, [*indications_in(run), *across]))
    return result


def _temperature(trace: Trace) -> float | None:
    value = trace.sampler.get("temperature")
    return value if isinstance(value, int | float) else None


def _across_runs(own: _Setting, outcomes: _Outcomes) -> Iterator[Indication]:
    cold = outcomes.get(_Setting(own.model, 0))
    if not cold:
        return
    if own.temperature and all(cold):
        warm = outcomes[own]
        counts = f"{len(cold)} of {len(cold)} runs at temperature 0 and {sum(warm)} of {len(warm)}"
        yield Indication("sampler_variance", _ACROSS_RUNS, f"The task passes {counts} at {own.temperature:g}.")
    by_model: dict[str | None, list[bool]] = defaultdict(list)
    for setting, passes in outcomes.items():
        by_model[setting.model] += passes
    abler = next((model for model, passes in by_model.items() if model and all(passes)), None)
    if own.model and abler and not any(by_model[own.model]):
        evidence = f"{own.model} fails every run of the task, even at temperature 0, and {abler} passes every one."
        yield Indication("model_capacity", _ACROSS_RUNS, evidence)


def _conclude(run: Run, indications: list[Indication]) -> TriagedRun:
    indications.sort(key=lambda indication: -indication.strength)
    category = indications[0].category if indications else "unknown"
    agreeing = [indication for indication in indications if indication.category == category]
    # What the steps and the grader say is shown even where it points elsewhere, so that a reader can disagree.
    in_steps = [indication.evidence for indication in indications if indication.finding][:1]
    evidence = [
        *(indication.evidence for indication in agreeing[:_MOST_EVIDENCE]),
        *in_steps,
        *map(run.layer, run.failed_layers),
    ]
    assessment = run.assessment
    return TriagedRun(
        run_id=assessment.id,
        task=assessment.task,
        outcome=assessment.outcome,
        category=category,
        confidence=0.0 if category == "unknown" else indications[0].strength,
        evidence=list(dict.fromkeys(evidence)) or ["The grader failed the run, and no check found why."],
        suggested_fix=_fix(run, category, next((c.finding for c in agreeing if c.finding), None)),
    )


def _fix(run: Run, category: Category, finding: Finding | None) -> SuggestedFix:
    target = {
        key: value for key, value in (("scenario", run.assessment.task), ("tool", finding and finding.tool)) if value
    }
    if finding is None or run.pattern_of(finding).category != category:
        return SuggestedFix(FIX_VECTORS[category], target, ADVICE[category])
    advice = run.kinds[finding.kind].fix_for(finding.tool, finding.detail)
    return SuggestedFix(run.pattern_of(finding).fix_vector, target, advice)
