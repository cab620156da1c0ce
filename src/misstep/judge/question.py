"""Put one question to a reader about a run: the user's own, or a mode's classifier."""

from functools import partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.finding import JUDGED, Assessment, Kind
from misstep.facts.view import Facts
from misstep.judge.answers import Quote, Step, about
from misstep.judge.citing import BadCitation, cited
from misstep.judge.dossier import dossier, reminder
from misstep.judge.fence import data, words
from misstep.judge.piece import Piece, instructions
from misstep.judge.proposals import kind_of, proposed
from misstep.modes import Judgement, YesOrNo

_OF_ANY_QUESTION = kind_of(JUDGED, "unexplained", "silent", "")


class Response(Struct, kw_only=True):
    explanation: Annotated[str, about("what in the run bears on the question, in a few sentences")]
    answer: Annotated[YesOrNo, about("to the question as it is worded")]
    is_failure: Annotated[bool, about("whether that answer means that the agent did wrong")]
    step: Step = None
    quote: Quote = None


def question_piece(facts: Facts, assessment: Assessment, question: str, mode: str | None) -> Piece[Response]:
    # A classifier's question was written by a model that had read traces, so it is fenced like them.
    asked = [words("\n## The question"), data(question) if mode else words(question)]
    material = [*dossier(facts, assessment, withheld=[mode or ""]), *asked]
    validate = partial(_validate, facts, is_classifier=bool(mode))
    return Piece(
        "Answer a question",
        instructions("jury"),
        [*asked, words(""), *material],
        Response,
        validate,
        [asked, *reminder(facts)],
    )


def judgement_of_response(
    response: Response, facts: Facts, question: str, by: str, mode: Kind | None = None
) -> Judgement:
    """Its verdict speaks of the question alone. With a `mode`, a yes puts the run in it."""
    judgement = Judgement(
        id=facts.trace.id,
        status="judged",
        verdict="unsure" if response.answer == "unsure" else "genuine" if response.is_failure else "pass",
        by=by,
        explanation=response.explanation,
        question=question,
        answer=response.answer,
    )
    if judgement.verdict != "genuine" or response.step is None:
        return judgement
    kind = mode or _OF_ANY_QUESTION
    finding, diagnosis = proposed(facts, kind, response.step, response.quote or "", response.explanation, by)
    if not mode:
        diagnosis = replace(diagnosis, cause="failed-the-question", verdict="genuine")
    return replace(judgement, finding=finding, diagnosis=diagnosis)


def _validate(facts: Facts, response: Response, *, is_classifier: bool) -> tuple[Response | None, list[str]]:
    is_failure = response.answer == "yes" if is_classifier else response.is_failure and response.answer != "unsure"
    if not is_failure:
        return replace(response, is_failure=False, step=None, quote=None), []
    try:
        return replace(response, is_failure=True, quote=cited(facts, response.step, response.quote)), []
    except BadCitation as error:
        return None, [str(error)]
