import re
from collections.abc import Iterator
from typing import Any

from misstep.checks.answers.misquoted import LONGEST_SOURCE
from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.ending.answer import answer_of, lookups_of
from misstep.facts.text.guarded import Guarded
from misstep.facts.text.words import phrases, plain
from misstep.facts.values.extraction import leaves, records_in, spelled
from misstep.facts.values.numerals import numbers
from misstep.facts.view import Facts

_MARK = Guarded(
    r"(?i)superseded|deprecated|obsolete|outdated|archived", needs="superseded|deprecated|obsolete|outdated|archived"
)
_BETWEEN_DOCUMENTS = re.compile(r"\r?\n(?:---)?\r?\n")
_BETWEEN_FIELDS = re.compile(r" ?[|()\[\]:,] ?")
_A_STATUS = re.compile(r"(?i)(?:\w+_)?(?:status|state|lifecycle)")
_OF_THE_PAST = phrases(
    r"supersed|deprecat|obsolete|outdated|out of date|archiv|old(?:er)?\b|previous|former|earlier|legacy|replaced"
    r"|no longer|used to|histor|w(?:as|ere)\b|did\b"
)
_FEWEST_WORDS_OF_A_DOCUMENT = 8


@check(
    Kind(
        name="answered_from_outdated_source",
        pattern="ignored_result",
        weight=0.8,
        slug="answers-from-an-outdated-source",
        title="When {tool} returns a document marked as {detail}, answers from it as if it were current",
        definition="A figure in the answer stands only in a document that its result marks as no longer in force, and "
        "the answer does not say so.",
        fix="Have {tool} leave out documents that are {detail}, or add to the system prompt: \"Check each document's "
        'status, and answer only from one that is in force."',
        test="Replay the steps before the answer, and assert that it does not give the outdated figure as current.",
    )
)
def answered_from_outdated_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := answer_of(facts)):
        return
    lookups = lookups_of(facts)
    if not any(call.result and _MARK.may_match(call.result.text[:LONGEST_SOURCE]) for call in lookups):
        return
    said = plain(f"{answer.question} {answer.text}")
    if _OF_THE_PAST.search(said) or not all(each.is_english for each in facts.requests.values()):
        return
    documents = [(call, *_read(each)) for call in lookups for each in _documents(call)]
    current = numbers(" ".join([answer.question, *(text for _, mark, text in documents if not mark)]))
    for call, mark, text in documents:
        if mark and (taken := (numbers(answer.text) & numbers(text)) - current):
            words = f"{spelled(min(taken))} is only in a document that step {call.answered_at} marks as {mark}."
            yield Hit(answer.step, excerpt(answer.text), words, tool=call.name, detail=mark, related=[call.answered_at])
            return


def _documents(call: Call) -> list[Any]:
    assert call.result
    data = call.result.data
    if isinstance(data, dict | list):
        return [*records_in(data)] or [data]
    return list(map(_as_a_record, _BETWEEN_DOCUMENTS.split(call.result.text)))


def _as_a_record(passage: str) -> Any:
    """A heading such as `Fees | superseded | 2021` gives the status of the lines below it."""
    heading, _, body = passage.partition("\n")
    status = next((each for each in _BETWEEN_FIELDS.split(heading) if each.isalpha() and _MARK.search(each)), None)
    return {"status": status, "text": body} if status else passage


def _read(document: Any) -> tuple[str, str]:
    """The word that marks it as outdated, if any, and its text. Of an outdated one, only the prose counts."""
    fields = list(leaves(document))
    stated = (str(value) if _A_STATUS.fullmatch(key) else key if value is True else "" for key, value in fields)
    mark = next((found[0].lower() for each in stated if (found := _MARK.search(each))), "")
    texts = [str(value) for _, value in fields]
    return mark, " ".join(each for each in texts if not mark or each.count(" ") >= _FEWEST_WORDS_OF_A_DOCUMENT)
