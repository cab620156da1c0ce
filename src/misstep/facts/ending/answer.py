"""The answer of a run that was asked one question and changed nothing."""

import re
from typing import NamedTuple

from misstep.facts.calls.call import Call
from misstep.facts.speech.stance import abstains
from misstep.facts.text.words import WORD, has_words, plain, stem, stems
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import numbers
from misstep.facts.values.particulars import names_in
from misstep.facts.view import Facts

_LABEL = re.compile(r"(?i)(?:\banswer(?: is|\**[:：])|<answer>|\bfinish\[)[:：* ]{0,6}")
_CLOSING_MARK = re.compile(r"</answer>|\n\n")
_NUMERAL = re.compile(r"\d[\d,]{0,20}(?:\.\d{1,20})?")
_TOLD_TO_SAY_SO = re.compile(r"\b[Ii]f\b[^.\n]{1,100}\b(?:say so|say (?:that )?you (?:don.t|do not) know|admit)\b")
_FEWEST_WORDS_OF_A_SENTENCE = 3
_MOST_WORDS_OF_A_BARE_ANSWER = 6
_LONGEST_SHORT_REPLY = 200
_IS_A_SENTENCE = re.compile(r"(?i)\b(?:is|are|was|were|has|have|had|will|costs?|i|you|your|it|see|try|use)\b")
_MOST_WORDS_COMPARED = 12
_LONGEST_LABEL = 12
_FILLERS = frozenset("a an the of for about and in on at to is was it".split())


class Answer(NamedTuple):
    step: int
    text: str
    """Verbatim. Of a reply in prose, the whole."""
    is_bare: bool
    """The agent gave it by itself or under a label, so it holds no explanation."""
    reasoning: str
    """What the same step says before it."""
    question: str

    @property
    def abstains(self) -> bool:
        return abstains(plain(self.text))

    @property
    def is_a_phrase(self) -> bool:
        """It is bare, and no whole sentence."""
        is_a_sentence = self.text.endswith(".") and _IS_A_SENTENCE.search(self.text)
        return self.is_bare and not (is_a_sentence and has_words(self.text, _FEWEST_WORDS_OF_A_SENTENCE + 1))

    @property
    def terms(self) -> list[str]:
        """Spelled so that two wordings of a short answer compare equal. Of a sentence, the names that it adds."""
        text = self.text
        if not self.is_a_phrase:
            # Figures in prose are compared one by one, and not as the answer.
            is_a_name = len(text) <= _LONGEST_SHORT_REPLY and numbers(text) <= numbers(self.question)
            text = " ".join(name for name in names_in(text, bare=False) if name not in self.question) * is_a_name
        if len(text.split(maxsplit=_MOST_WORDS_COMPARED)) > _MOST_WORDS_COMPARED:
            return []
        words = {stem(word) for word in WORD.runs(_NUMERAL.sub(" ", text.lower())) if word not in _FILLERS}
        words.update(map(spelled, numbers(text)))
        # What it repeats of the question is no part of the answer, unless it picks one of the question's own choices.
        return sorted(words - stems(self.question) - set(map(spelled, numbers(self.question))) or words)


def answer_of(facts: Facts) -> Answer | None:
    return facts.once(_answer)


def lookups_of(facts: Facts) -> list[Call]:
    """What an answer can rest on."""
    return [call for call in facts.calls if call.result and call.role.purpose not in ("finish", "plan")]


def repeats_the_error(call: Call, answer: Answer) -> bool:
    """The answer is the call's error and next to nothing else."""
    error = call.result.text.strip() if call.result and call.failed else ""
    gist = error.partition(": ")[2] or error
    return bool(gist) and gist in answer.text and len(answer.text) <= len(error) + _LONGEST_LABEL


def may_be_right_to_stop(facts: Facts) -> bool:
    """It read something on the subject, and then answered or said that it does not know. That is no giving up."""
    answer = answer_of(facts)
    if not answer or facts.policy.self_reliant:
        return False
    if not (answer.is_bare or answer.abstains or facts.replies[answer.step].nothing_found):
        return False
    searched = any(call.role.purpose == "search" and call.found_nothing for call in facts.calls)
    if searched and _TOLD_TO_SAY_SO.search(facts.system_prompt):
        return True
    return any(call.role.purpose == "search" for call in facts.fruitful.items)


def _answer(facts: Facts) -> Answer | None:
    if facts.trace.open or len(facts.requests) > 1 or any(call.writes for call in facts.calls):
        return None
    question = next((request.text for request in facts.requests.values()), facts.trace.goal or "")
    last, reply = facts.calls[-1] if facts.calls else None, facts.final_reply
    if last and last.role.purpose == "finish" and not (reply and reply.parts):
        given = next((str(value) for _, value in last.values), "")
        return _given(last.step, given, facts.text(last.step), question) if given in last.written else None
    if reply is None or not reply.parts:
        return None
    text = reply.parts[-1]
    if labels := list(_LABEL.finditer(text)):
        given = _CLOSING_MARK.split(text[labels[-1].end() :], maxsplit=1)[0]
        given = given.rstrip().removesuffix("]") if labels[-1][0].endswith("[") else given
        return _given(reply.step, given, text[: labels[-1].start()], question)
    is_bare = len(text.split(maxsplit=_MOST_WORDS_OF_A_BARE_ANSWER)) <= _MOST_WORDS_OF_A_BARE_ANSWER
    # In a team with no user, a last word or two is a signal to the others.
    is_bare = is_bare and bool(facts.requests) and not reply.questions and not _IS_A_SENTENCE.search(text)
    is_bare = is_bare and (reply.is_english or not has_words(text, _FEWEST_WORDS_OF_A_SENTENCE))
    return Answer(reply.step, text.strip(), is_bare, "", question)


def _given(step: int, text: str, reasoning: str, question: str) -> Answer | None:
    return Answer(step, text.strip(), True, reasoning, question) if text.strip() else None
