"""Words and safe text that the terminal and the documents share."""

from collections.abc import Mapping, Sequence
from math import ceil

from misstep.core.finding import Agreement, Assessment, Diagnosis, Opinion, Support, Waste
from misstep.core.label import VERDICT_WORDS, Label
from misstep.core.taxonomy import FIX_VECTOR_LABELS, IMPACT_WEIGHTS, Side, Verdict
from misstep.core.text import count
from misstep.modes.mode import CONFIRMED, Decision, Fixed, Heading, Mode, RunCounts, Survey, Trend
from misstep.modes.proof import Proof

NOT_A_RATE = "Counts are what was found in these runs, not failure rates."
FRICTION = "Friction, which the runs got past"
MODES_TAKE = "The agent's modes take only failed runs, and the test's modes only test faults."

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


_BARS = "·▁▂▃▄▅▆▇█"
_DONE = {
    "create": "created",
    "confirm": "confirmed",
    "reject": "rejected",
    "reopen": "reopened",
    "fixed": "marked as fixed",
}


def decided(decision: Decision, titles: Mapping[str, str] | None = None) -> str:
    """Without `titles`, modes go by their slugs, which is what commands take."""

    def named(slug: str | None) -> str | None:
        return f"“{titles[slug]}”" if slug and titles and slug in titles else slug

    changes = " and ".join(f"{name} {value}" for name in ("severity", "side") if (value := getattr(decision, name)))
    what = _DONE | {
        "rename": f"renamed to “{decision.title}”",
        "set": f"given {changes}",
        "merge": f"merged into {named(decision.into)}",
        "split": f"split into {named(decision.into)}, where {decision.where}",
    }
    mode = decision.mode if decision.action == "rename" else named(decision.mode)
    return f"{mode} {what[decision.action]}" + f", by {decision.reviewer}" * bool(decision.reviewer)


def since_fixed(fixed: Fixed) -> str:
    if not fixed.of:
        return f"{moment(fixed.at)} UTC. No run has begun since."
    seen = f"It is back, in {fixed.runs:,} of" if fixed.runs else "It is in none of"
    return f"{moment(fixed.at)} UTC. {seen} the {count(fixed.of, 'run')} since."


def sparkline(trend: Trend, width: int) -> str:
    """The mode's share of the latest periods' runs, with a dot for none."""
    shares = [point.runs / point.of for point in trend.points[-width:]]
    return "".join(_BARS[ceil(share / max(shares) * (len(_BARS) - 1))] if share else _BARS[0] for share in shares)


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]}"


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


def cost_of(mode: Mode | Heading) -> str:
    spent = cost(mode.wasted)
    return f"{spent} in the {mode.runs_costed:,} that log it" if spent and mode.runs_costed < mode.runs else spent


def cost(wasted: Waste) -> str:
    """
    >>> cost(Waste(1_234_567, 3.456, 750)), cost(Waste(950, 0.004, 12.4)), cost(Waste())
    ('1.2M tokens, $3.46, 12 min', '950 tokens, $0.004, 12 s', '')
    """
    tokens, usd, seconds = wasted.tokens or 0, wasted.usd or 0, wasted.seconds or 0
    counted = f"{tokens / 1e6:,.1f}M" if tokens >= 1e6 else f"{tokens / 1e3:.0f}k" if tokens >= 1e4 else f"{tokens:,}"
    parts = (
        (tokens, f"{counted} tokens"),
        (usd, f"${usd:,.2f}" if usd >= 0.01 else f"${max(usd, 0.001):.3f}"),
        (seconds >= 1, f"{seconds / 60:,.0f} min" if seconds >= 120 else f"{seconds:.0f} s"),
    )
    return ", ".join(text for known, text in parts if known)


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


def proved(proof: Proof) -> str:
    return f"{proof.result.capitalize()}{f': the {proof.cause}' * bool(proof.cause)}. {proof.explanation}"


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
    confirmed = sum(mode.status in CONFIRMED for mode in survey.modes)
    modes = count(len(survey.modes), "failure mode") + f" ({confirmed:,} confirmed)" * bool(confirmed)
    return f"{modes} in {runs_in(survey.modes):,} of {runs}"


def by_status(modes: Sequence[Mode]) -> list[tuple[str, list[Mode]]]:
    """Confirmed and proposed modes are never listed together."""
    groups = ((status, [mode for mode in modes if mode.status == status]) for status in (*CONFIRMED, "proposed"))
    return [(status, own) for status, own in groups if own]
