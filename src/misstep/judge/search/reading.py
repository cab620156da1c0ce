"""Have one run read: for notes, for questions about modes, or for both."""

from functools import partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.facts.view import Facts
from misstep.judge.answers import Quote, Step, about
from misstep.judge.citing import BadCitation, cited
from misstep.judge.corpus import Corpus
from misstep.judge.dossier import dossier, reminder
from misstep.judge.fence import data, words
from misstep.judge.piece import Piece, instructions
from misstep.judge.search.leads import kind_for, place
from misstep.judge.search.records import Note, Presence, Search, Sign
from misstep.judge.work import Reading

_MOST_NOTES = 3
_LONGEST_NOTE = 600


class NoteAnswer(Struct, kw_only=True):
    note: Annotated[str, about("what went wrong, in one or two sentences")]
    step: Step = None
    quote: Quote = None


class QuestionAnswer(Struct, kw_only=True):
    question: Annotated[int, about("its number")]
    explanation: Annotated[str, about("why, in one or two sentences")] = ""
    answer: Annotated[Presence, about("as defined above")]
    step: Step = None
    quote: Quote = None


class ReadingAnswer(Struct, kw_only=True):
    account: Annotated[str, about("what was asked and what came of it, in two or three sentences")]
    answers: Annotated[list[QuestionAnswer], about("one for each question, or empty if none was asked")] = []
    notes: Annotated[list[NoteAnswer], about(f"at most {_MOST_NOTES}, and none on what a question covers")] = []


def reading_piece(task: Reading, search: Search, corpus: Corpus) -> Piece[ReadingAnswer]:
    facts, assessment = corpus.run(task.trace)
    asked = [words("\n## What is asked")]
    if task.takes_notes:
        asked.append(words(f"Notes, towards the question: {search.plan.question}"))
    for number, slug in enumerate(task.modes, 1):
        asked += (words(f"Question {number}. Does this happen in the run?"), data(search.leads[slug].definition))
    if not task.takes_notes:
        asked.append(words("No notes."))
    # A reader who knew that a rule had hit the run would not be checking it.
    material = [*dossier(facts, assessment, withheld=list(search.leads)), *asked]
    validate = partial(_validate, facts, task)
    return Piece("Read a run", instructions("read"), material, ReadingAnswer, validate, [asked, *reminder(facts)])


def apply_reading(task: Reading, result: ReadingAnswer | None, by: str, search: Search, corpus: Corpus) -> None:
    replies = {each.question: each for each in result.answers} if result else {}
    for number, slug in enumerate(task.modes, 1):
        lead, sign = search.leads[slug], Sign(presence="unsure")
        if reply := replies.get(number):
            explanation = reply.explanation[:_LONGEST_NOTE]
            sign = Sign(presence=reply.answer, explanation=explanation, step=reply.step, quote=reply.quote or "")
        lead.signs[task.trace] = sign
        place(corpus, slug, kind_for(lead), {task.trace: sign}, by)
    if result is None:
        return
    search.notes += (
        Note(trace=task.trace, by=by, text=each.note[:_LONGEST_NOTE], step=each.step, quote=each.quote or "")
        for each in result.notes
    )
    has_failed = bool(result.notes) or any(each.answer == "yes" for each in result.answers)
    search.failed_in[task.trace] = has_failed or search.failed_in.get(task.trace, False)


def _validate(facts: Facts, task: Reading, result: ReadingAnswer) -> tuple[ReadingAnswer | None, list[str]]:
    complaints, notes, answers = [], [], []
    for number, note in enumerate(result.notes[: _MOST_NOTES * task.takes_notes], 1):
        try:
            notes += [replace(note, quote=cited(facts, note.step, note.quote))] * bool(note.note.strip())
        except BadCitation as error:
            complaints.append(f"Note {number}: {error}")
    given = {each.question: each for each in result.answers}
    for number in range(1, len(task.modes) + 1):
        if (reply := given.get(number)) is None:
            complaints.append(f"Question {number} has no answer.")
        elif reply.answer in ("no", "unsure"):
            answers.append(replace(reply, step=None, quote=None))
        else:
            try:
                answers.append(replace(reply, quote=cited(facts, reply.step, reply.quote)))
            except BadCitation as error:
                complaints.append(f"Question {number}: {error}")
    # A run whose every note was dropped has not been found clean.
    is_empty = bool(complaints) and not notes and not answers
    return None if is_empty else replace(result, notes=notes, answers=answers), complaints
