"""Ask for a run's verdict and root step, and make a judgement of the answer."""

from functools import partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import JUDGED, Assessment
from misstep.core.taxonomy import Impact, Verdict
from misstep.facts.view import Facts
from misstep.judge.answers import PATTERNS, QUOTE, Fix, Pattern, about
from misstep.judge.citing import Uncited, cited
from misstep.judge.dossier import dossier, reminder
from misstep.judge.piece import Piece, instructions
from misstep.judge.proposals import kind_of, proposed
from misstep.modes import Judgement, beside_outcome


class Root(Struct, kw_only=True):
    step: Annotated[int, about("the earliest step that the run never recovered from")]
    quote: Annotated[str, about(QUOTE)] = ""
    impact: Annotated[Impact, about("what it did downstream")]
    first_pattern: Annotated[str, about("the pattern that first seems to fit")] = ""
    tie_break: Annotated[str, about("which tie-break bears on that, if any, and what it changes")] = ""
    pattern: Pattern
    fix: Fix = ""


class Ruling(Struct, kw_only=True):
    account: Annotated[str, about("what happened, in time order with step numbers and no blame, in under 200 words")]
    mistakes: Annotated[
        str, about("each mistake in order with its step, and which later step put it right, if any")
    ] = ""
    verdict: Annotated[Verdict, about("as defined above")]
    explanation: Annotated[str, about("why, in one or two sentences")]
    root: Annotated[Root | None, about("null if no step went wrong")] = None


def verdict_piece(facts: Facts, assessment: Assessment) -> Piece[Ruling]:
    material = dossier(facts, assessment)
    return Piece("Judge a run", instructions("judge"), material, Ruling, partial(_sift, facts), reminder(facts))


def judgement_of(ruling: Ruling, facts: Facts, by: str) -> Judgement:
    verdict = beside_outcome(ruling.verdict, facts.trace.outcome)
    judgement = Judgement(
        id=facts.trace.id,
        status="judged",
        verdict=verdict,
        by=by,
        explanation=ruling.explanation,
        account=ruling.account,
    )
    if ruling.root is None:
        return judgement
    root = _after_tie_breaks(ruling.root, facts)
    kind = kind_of(JUDGED, root.pattern, root.impact, root.fix)
    finding, diagnosis = proposed(facts, kind, root.step, root.quote, ruling.explanation, by)
    consequences = [ruling.root.step] * (ruling.root.step > root.step)
    diagnosis = replace(diagnosis, verdict=verdict, cause=root.pattern.replace("_", "-"), consequences=consequences)
    return replace(judgement, diagnosis=diagnosis, finding=finding)


def _sift(facts: Facts, ruling: Ruling) -> tuple[Ruling | None, list[str]]:
    outcome, root = facts.trace.outcome, ruling.root
    if ruling.verdict == "label_problem" and outcome is None:
        return None, ["Nobody graded this run, so the verdict cannot be label_problem."]
    if ruling.verdict == "pass":
        return replace(ruling, root=None), []
    if root is None:
        is_failure = ruling.verdict == "genuine" or (ruling.verdict, outcome) == ("label_problem", "pass")
        return (None, ["A failure needs a `root`, with its step and a quote."]) if is_failure else (ruling, [])
    if root.pattern not in PATTERNS:
        return None, ["`pattern` must be one of the names in the list of patterns."]
    try:
        return replace(ruling, root=replace(root, quote=cited(facts, root.step, root.quote))), []
    except Uncited as error:
        return None, [str(error)]


def _after_tie_breaks(root: Root, facts: Facts) -> Root:
    """The tie-breaks that the trace itself settles are not left to the reader."""
    if root.pattern == "lossy_summary":
        summary = max((step for step in facts.steps_by("summary") if step <= root.step), default=root.step)
        return root if summary == root.step else replace(root, step=summary, quote=facts.quote_of(summary))
    calls = facts.calls_between(root.step, root.step + 1)
    is_imagined = any(each.failed and not each.fenced and each.name not in facts.schemas for each in calls)
    return replace(root, pattern="imagined_tool") if facts.schemas and is_imagined else root
