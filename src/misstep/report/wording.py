"""Words and safe text that the terminal and the documents share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from misstep.core.case import CaseResult
from misstep.core.finding import Agreement, Assessment, Diagnosis, Opinion, Support
from misstep.core.label import VERDICT_WORDS, Label
from misstep.core.masking import mask
from misstep.core.mode import Heading, Mode, RunCounts, Survey
from misstep.core.proof import Proof
from misstep.core.pull import PARTIAL, Population
from misstep.core.quotes import readable as readable
from misstep.core.sample import Coverage
from misstep.core.taxonomy import FIX_VECTOR_LABELS, IMPACT_WEIGHTS, Side, Verdict
from misstep.core.work import Spend

NOT_A_RATE = "Counts are what was found in these runs, not failure rates."
PRECISION_CAVEAT = "Precision is against people's labels, on whichever runs they labelled."
MODES_TAKE = "The agent's modes take only failed runs, and the test's modes only test faults."
COVAL_REVIEW = "That prepares a review project in Coval, where reviewers hear the calls. `misstep serve` is local."
TARGET_FORMS = "python:module:function, cmd:COMMAND, openai:MODEL or anthropic:MODEL"

REPAIR: dict[Side, str] = {
    "model": "repair the prompt or the model",
    "harness": "repair the agent's own code",
    "environment": "repair the services behind it",
    "grader": "repair the evaluation",
    "user": "repair the simulated user",
    "unknown": "find the cause",
}
DOUBTS = {"bad_item": "Bad item?", "label_problem": "Bad label?"}
REPRODUCIBILITY = {
    "deterministic": "every run of each affected task",
    "flaky": "some runs of a task and not others",
    "once": "not seen twice among runs of one task",
}
_DIMENSIONS = {
    "conversation": "distinct conversations",
    "intent": "intents",
    "tool_path": "tool paths",
    "language": "languages",
    "hand_off": "endings (kept or handed off)",
}
# Control characters would act on a terminal, and direction marks would reorder what a reader sees.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """All text for a terminal, a page or a sheet comes through here, so it is masked here too."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), mask(text).replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(mask(text).split()))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def change_kind(fix_vector: str | None, side: Side) -> str:
    return FIX_VECTOR_LABELS.get(fix_vector or "", REPAIR[side])


def fault(of: Mode | Diagnosis) -> str:
    facets = dict.fromkeys((of.side, of.module, of.category, of.interaction))
    return " · ".join(facet for facet in facets if facet and facet != "unknown")


def impact(of: Mode | Heading) -> str:
    """The commonest, and how many runs were worse still, so that neither passes for the other."""
    graver = (name for name in reversed(IMPACT_WEIGHTS) if IMPACT_WEIGHTS[name] > IMPACT_WEIGHTS[of.impact])
    worst = next((name for name in graver if name in of.impacts), None)
    if len(of.impacts) < 2:
        return of.impact
    return f"{of.impact} in {of.impacts[of.impact]:,}" + (f", {worst} in {of.impacts[worst]:,}" if worst else "")


def silent_runs(survey: Survey) -> int:
    """A run that is in two modes counts once."""
    unsaid = sum(runs for mode in survey.modes for name, runs in mode.impacts.items() if name != "loud")
    return max(unsaid - sum(mode.runs for mode in survey.modes) + runs_in(survey.modes), 0)


def support(of: Support) -> str:
    lift = f", {of.lift:.1f} times the rate of all {of.graded:,}" if of.lift else ""
    chance = f" (p = {of.p:.1g}, allowing for the task and for every rule tried)" if of.p is not None else ""
    return f"The rule holds in {count(of.hits, 'graded run')}, and {of.failed:,} of those failed{lift}{chance}."


def agreement(of: Agreement) -> str:
    harmless = f", and called {of.harmless} harmless" * bool(of.harmless)
    others = f" It missed the mode in {of.missed} of {count(of.others_read, 'other run')} read." * bool(of.others_read)
    noted = f" It was written from the notes on {of.noted} of them." * bool(of.noted)
    checked = f" A model checked {of.read} blind, and agreed with {of.agreed}{harmless}." * bool(of.read)
    return f"{count(of.hits, 'hit')}.{noted}{checked}{others}"


def covered(coverage: Sequence[Coverage]) -> str:
    parts = (
        f"{each.covered:,} of {each.of:,} {_DIMENSIONS.get(each.dimension, f'values of {each.dimension}')}"
        for each in coverage
        if each.of > 1
    )
    return f"It covers {listed}." if (listed := ", ".join(parts)) else "The runs are all alike."


def partial_pulls(pulls: Iterable[tuple[Population, Set[int]]], keys: Set[int]) -> Iterator[str]:
    """What a rate from these runs does not speak for."""
    for pull, brought in pulls:
        if runs := len(brought & keys):
            source = f"{runs:,} came from a pull of {pull} that {pull.shortfall}"
            yield f"{PARTIAL}: {source}. A rate says nothing of those that it left out."


def verdict(value: Verdict) -> str:
    return VERDICT_WORDS[value]


def ruling(opinion: Opinion) -> str:
    return verdict(opinion.verdict) if opinion.status == "judged" else opinion.status.replace("_", " ")


def said_by(label: Label, titles: Mapping[str, str] | None = None) -> str:
    """Without `titles`, its mode goes by the slug, which is what commands take."""
    step = None if label.step is None else f"step {label.step}"
    mode = label.mode and (titles or {}).get(label.mode, label.mode)
    answer = ", ".join(filter(None, (verdict(label.verdict), label.impact, step, mode)))
    return f"{label.reviewer}: {answer}. {label.note or ''}".strip()


def why_it_failed(result: CaseResult) -> list[str]:
    return list(dict.fromkeys(each.why for each in reversed(result.tries) if each.why))


def proved(proof: Proof) -> str:
    return f"{proof.result.capitalize()}{f': the {proof.cause}' * bool(proof.cause)}. {proof.explanation}"


def spending(spend: Spend) -> str:
    cost = "" if spend.cost is None else f" · ${spend.cost:,.{2 if spend.cost >= 1 else 4}f}"
    return f"{count(spend.calls, 'call')} · {spend.input_tokens:,} tokens in, {spend.output_tokens:,} out{cost}"


def calibration(traces: Sequence[Assessment]) -> str:
    fitted = sum(trace.risk_calibrated for trace in traces)
    if not fitted:
        return "Risk is uncalibrated: it ranks the runs and is not a probability."
    others = "" if fitted == len(traces) else " Where it has a ~ it is uncalibrated, and only ranks the runs."
    return f"Risk is the chance of failure, fitted on the outcomes of other runs.{others}"


def runs_in(modes: Sequence[Mode]) -> int:
    return len({trace for mode in modes for trace in mode.traces})


def grading(counts: RunCounts) -> str:
    if not counts.graded:
        return "no outcomes given"
    return f"the grader failed {counts.failed:,}" + f" of {counts.graded:,} graded" * (counts.graded < counts.runs)


def headline(survey: Survey) -> str:
    if not (total := survey.counts.runs):
        return "No run is in this scope"
    synthetic = survey.counts.synthetic
    runs = count(total, "synthetic run" if synthetic == total else "run")
    runs += f" ({synthetic:,} synthetic)" if 0 < synthetic < total else ""
    if not survey.modes:
        return f"No recurring failure found in {runs}"
    confirmed = sum(mode.status == "confirmed" for mode in survey.modes)
    modes = count(len(survey.modes), "failure mode") + f" ({confirmed:,} confirmed)" * bool(confirmed)
    return f"{modes} in {runs_in(survey.modes):,} of {runs}"


def by_status(modes: Sequence[Mode]) -> list[tuple[str, list[Mode]]]:
    """Confirmed and proposed modes are never listed together."""
    groups = ((status, [mode for mode in modes if mode.status == status]) for status in ("confirmed", "proposed"))
    return [(status, own) for status, own in groups if own]
