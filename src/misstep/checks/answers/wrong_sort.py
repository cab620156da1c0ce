import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.ending.answer import answer_of
from misstep.facts.text.words import phrases, plain, sentences
from misstep.facts.view import Facts

_A_NUMBER = phrases(
    r"\w*\d|(?:zero|none|no|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|hundred"
    r"|thousand|million|billion|dozen|once|twice|half|several|few|many)\b"
)
_A_NAME = re.compile(r"[^\W\d_]{2}")
_NOT_A_YEAR = re.compile(r"\A(?!\W*(?:1[5-9]|20)\d\d\W*\Z)")
_NOT_YES_OR_NO = re.compile(r"\A(?!(?:yes|no)\W*\Z)")
# What the question asks for, how to tell that it does, and what the answer must then hold.
_SORTS = (
    ("a year", re.compile(r"\b(?:what|which) year\b(?! of)"), re.compile(r"\d")),
    ("a number", re.compile(r"\A(?:in |by |for )?how (?:many|old)\b"), _A_NUMBER),
    ("a person", re.compile(r"\Awho (?:is|was|\w+ed|wrote|won|made)\b"), _A_NAME),
    ("a place", re.compile(r"\A(?:where\b|(?:in )?(?:what|which) (?:town|city|country|state|region)\b)"), _NOT_A_YEAR),
    ("a thing", re.compile(r"\A(?:what|which|who|where|when)\b(?!.*\b(?:yes|true|whether)\b)"), _NOT_YES_OR_NO),
)


@check(
    Kind(
        name="wrong_sort_of_answer",
        pattern="broken_answer",
        weight=0.8,
        slug="answers-another-question",
        title="Asked for {detail}, answers with something else",
        definition="The answer is not the kind of thing that the question asks for, as when a step on the way is "
        "given for the result.",
        fix='Add to the system prompt: "Before you answer, read the question again, and check that your answer is '
        'the kind of thing that it asks for."',
        test="Replay the steps before the answer, and assert that it is {detail}.",
    )
)
def wrong_sort_of_answer(facts: Facts) -> Iterator[Hit]:
    # A table that is handed on has a check of its own.
    if not (answer := answer_of(facts)) or not answer.is_a_phrase or answer.text.startswith(("[", "{")):
        return
    if not answer.terms or answer.abstains:
        return
    questions = [each for each in sentences(answer.question) if each.plain.endswith("?")]
    if len(questions) != 1 or (facts.ending.cause and facts.ending.in_last_step):
        return
    asked = questions[0].plain.removeprefix("question: ")
    for sort, asks_for_it, holds_it in _SORTS:
        if asks_for_it.search(asked) and not holds_it.search(plain(answer.text)):
            words = f'The question asks for {sort}: "{excerpt(questions[0].text, limit=140)}"'
            yield Hit(answer.step, excerpt(answer.text), words, detail=sort)
            return
