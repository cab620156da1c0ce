"""Ask for a run's verdict and root step, and make a judgement of the answer."""

from functools import partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import JUDGED, Assessment
from misstep.core.taxonomy import Impact, Verdict
from misstep.facts.view import Facts
from misstep.judge.answers import PATTERNS, QUOTE, Fix, Pattern, about
from misstep.judge.citing import BadCitation, cited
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


class VerdictAnswer(Struct, kw_only=True):
    account: Annotated[str, about("what happened, in time order with step numbers and no blame, in under 200 words")]
    mistakes: Annotated[
        str, about("each mistake in order with its step, and which later step put it right, if any")
    ] = ""
    verdict: Annotated[Verdict, about("as defined above")]
    explanation: Annotated[str, about("why, in one or two sentences")]
    root: Annotated[Root | None, about("null if no step went wrong")] = None


def verdict_piece(facts: Facts, assessment: Assessment) -> Piece[VerdictAnswer]:
    material = dossier(facts, assessment)
    return Piece(
        "Judge a run", instructions("judge"), material, VerdictAnswer, partial(_validate, facts), reminder(facts)
    )


def judgement_of(answer: VerdictAnswer, facts: Facts, by: str) -> Judgement:
    verdict = beside_outcome(answer.verdict, facts.trace.outcome)
    judgement = Judgement(
        id=facts.trace.id,
        status="judged",
        verdict=verdict,
        by=by,
        explanation=answer.explanation,
        account=answer.account,
    )
    if answer.root is None:
        return judgement
    root = _after_tie_breaks(answer.root, facts)
    kind = kind_of(JUDGED, root.pattern, root.impact, root.fix)
    finding, diagnosis = proposed(facts, kind, root.step, root.quote, answer.explanation, by)
    consequences = [answer.root.step] * (answer.root.step > root.step)
    diagnosis = replace(diagnosis, verdict=verdict, cause=root.pattern.replace("_", "-"), consequences=consequences)
    return replace(judgement, diagnosis=diagnosis, finding=finding)


def _validate(facts: Facts, answer: VerdictAnswer) -> tuple[VerdictAnswer | None, list[str]]:
    outcome, root = facts.trace.outcome, answer.root
    if answer.verdict == "label_problem" and outcome is None:
        return None, ["Nobody graded this run, so the verdict cannot be label_problem."]
    if answer.verdict == "pass":
        return replace(answer, root=None), []
    if root is None:
        is_failure = answer.verdict == "genuine" or (answer.verdict, outcome) == ("label_problem", "pass")
        return (None, ["A failure needs a `root`, with its step and a quote."]) if is_failure else (answer, [])
    if root.pattern not in PATTERNS:
        return None, ["`pattern` must be one of the names in the list of patterns."]
    try:
        return replace(answer, root=replace(root, quote=cited(facts, root.step, root.quote))), []
    except BadCitation as error:
        return None, [str(error)]


def _after_tie_breaks(root: Root, facts: Facts) -> Root:
    """The tie-breaks that the trace itself settles are not left to the reader."""
    if root.pattern == "lossy_summary":
        summary = max((step for step in facts.steps_by("summary") if step <= root.step), default=root.step)
        return root if summary == root.step else replace(root, step=summary, quote=facts.quote_of(summary))
    calls = facts.calls_between(root.step, root.step + 1)
    is_imagined = any(each.failed and not each.fenced and each.name not in facts.schemas for each in calls)
    return replace(root, pattern="imagined_tool") if facts.schemas and is_imagined else root
