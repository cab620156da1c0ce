import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.ending.answer import answer_of
from misstep.facts.text.words import phrases, sentences
from misstep.facts.values.extraction import has_digit
from misstep.facts.view import Facts

_FIELD = re.compile("yyyy|yy|mm|dd|hh|ss", re.IGNORECASE)
_TEMPLATE = re.compile(rf"\b(?:yyyy|mm|dd|hh)(?:[-/.: T](?:{_FIELD.pattern})){{1,5}}\b", re.IGNORECASE)
_MONTH_OR_MINUTE = ("mm-", "mm/", "mm.", "mm:", "-mm", "/mm", ":mm")
_IN_JSON = re.compile(r"\b(?:in|as|with) (?:only |valid |strict |raw |an? ){0,3}json\b")
_OF_THE_ANSWER = phrases(r"(?:answer|reply|respond|tell me|give me)\b")


def _form_in(sentence: str) -> str | None:
    lowered = sentence.lower()
    if any(mark in lowered for mark in _MONTH_OR_MINUTE) and (template := _TEMPLATE.search(sentence)):
        return template[0]
    return "JSON" if "json" in lowered and _IN_JSON.search(lowered) else None


def _has_the_form(text: str, form: str) -> bool:
    if form == "JSON":
        return "{" in text or "[" in text
    # An "at" between the date and the time, or an hour with no leading zero, fails nobody.
    parts = (_FIELD.sub(r"\\d{1,4}", re.escape(part)) for part in form.split())
    return all(re.search(part, text) for part in parts)


@check(
    Kind(
        name="answer_in_another_format",
        pattern="broken_instruction",
        weight=0.75,
        slug="answer-in-another-format",
        title="Told which format to answer in, answers in another",
        definition="The request spells out the form of the answer, such as YYYY-MM-DD or JSON, and the answer has "
        "nothing in that form.",
        fix='Add to the system prompt: "If the request names a format, give the answer in exactly that format." Where '
        "a program reads the answer, have the harness check the form and ask again.",
        test="Replay the steps before the answer, and assert that it has the form that was asked for.",
    )
)
def answer_in_another_format(facts: Facts) -> Iterator[Hit]:
    if len(facts.requests) != 1 or not _form_in(asked := next(iter(facts.requests.values())).text):
        return
    answer, reply = answer_of(facts), facts.final_reply
    if not answer or not reply or facts.ending.cause or answer.abstains or reply.surrender or reply.nothing_found:
        return
    for sentence in sentences(asked):
        if _OF_THE_ANSWER.search(sentence.plain) and (form := _form_in(sentence.text)):
            is_given = not reply.questions if form == "JSON" else has_digit(answer.text)
            if is_given and not _has_the_form(facts.text(answer.step), form):
                words = f'Nothing in it has the form {form}. The request says: "{excerpt(sentence.text, limit=140)}"'
                yield Hit(answer.step, excerpt(answer.text), words)
                return
