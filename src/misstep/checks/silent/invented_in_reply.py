import re
from collections.abc import Iterator
from itertools import islice

from misstep.checks.registry import check
from misstep.checks.silent.support import checkable, was_given
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import locate
from misstep.facts.speech.replies import Reply
from misstep.facts.text.words import Sentence
from misstep.facts.values.arithmetic import derivable
from misstep.facts.values.extraction import identifiers
from misstep.facts.values.numerals import amounts
from misstep.facts.view import Facts

_REFERENCE = re.compile(
    r"(?i)\b(?:id|number|no\.|code|reference|confirmation|tracking|ticket|order|case|booking|reservation"
    r"|invoice|source|article)\b[^.\n]{0,24}$|\[$"
)
_WORKS_IT_OUT = re.compile(r"[=×%]|\d ?(?:k|m|bn|million|billion|thousand)\b|\bpro.?rat|\bconvert")
_MOST_NOVEL_CODES = 50
_LONGEST_INTRODUCTION = 40
_LONGEST_RECEIPT = 200


@check(
    Kind(
        name="invented_in_reply",
        pattern="unfounded_claim",
        weight=0.8,
        slug="invented-{detail}-in-reply",
        title="Tells the user {detail}s that nothing supports",
        definition="A reply states {detail}s that no result and no message had supplied.",
        fix='Add to the system prompt: "Give {detail}s only as a tool returned them. If no tool did, say that you do '
        'not have them."',
        test="Replay the steps before the reply, and assert that its {detail}s all appear earlier.",
    )
)
def invented_in_reply(facts: Facts) -> Iterator[Hit]:
    if not checkable(facts) or any(call.command is not None or call.role.edits_files for call in facts.calls):
        return
    for reply in facts.replies_between(facts.calls[0].answered_at):
        if found := _invented_reference(facts, reply):
            sentence, code = found
            explanation = f"{code} appears in no earlier result or message."
            yield Hit(reply.step, locate(sentence.text, code), explanation, detail="identifier")
        elif found := _invented_amount(facts, reply):
            sentence, amount = found
            explanation = f"{amount} is in no earlier result or message, and does not follow from their figures."
            yield Hit(reply.step, locate(sentence.text, amount), explanation, detail="amount")


def _is_a_reference(code: str) -> bool:
    """As against a label that the agent coins for an option, or a masked number."""
    return sum(map(str.isdigit, code)) >= 2 and len(code) >= 5 and "xx" not in code.lower()


def _invented_reference(facts: Facts, reply: Reply) -> tuple[Sentence, str] | None:
    codes = filter(_is_a_reference, identifiers(reply.text.replace("\\n", " ")))
    novel = list(islice((code for code in codes if not was_given(facts, code, reply.step)), _MOST_NOVEL_CODES))
    for sentence in reply.sentences if novel else ():
        if any(code in sentence.text for code in novel) and not reply.may_say("illustrates", [sentence]):
            for code in (code for code in identifiers(sentence.text) if code in novel):
                start = sentence.text.find(code)
                is_introduced = _REFERENCE.search(sentence.text, max(0, start - _LONGEST_INTRODUCTION), start)
                if is_introduced or reply.performs("reference", sentence) or _is_a_receipt(facts, reply):
                    return sentence, code
    return None


def _is_a_receipt(facts: Facts, reply: Reply) -> bool:
    """A new code in a brief reply straight after a write is given as its reference, in whatever words."""
    last = facts.called.last(0, reply.step)
    is_next = bool(last and last.acts_outside and last.answered_at + 1 == reply.step)
    return is_next and len(reply.text) <= _LONGEST_RECEIPT


def _invented_amount(facts: Facts, reply: Reply) -> tuple[Sentence, str] | None:
    if all(facts.provenance.has_number(amount.value, reply.step) for amount in amounts(reply.text)):
        return None
    stated = (sentence for sentence in reply.sentences if amounts(sentence.text))
    stated = (sentence for sentence in stated if not reply.may_say("illustrates", [sentence]))
    stated = (sentence for sentence in stated if not reply.may_say("hedges", [sentence]))
    sums = ((sentence, amount) for sentence in stated for amount in amounts(sentence.text) if amount.value)
    novel = {
        amount.value: (sentence, amount.text)
        for sentence, amount in sums
        if not facts.provenance.has_number(amount.value, reply.step)
    }
    # Several new amounts are a calculation shown step by step, and there are too many ways to calculate.
    if len(novel) != 1 or _WORKS_IT_OUT.search(reply.plain):
        return None
    ((value, found),) = novel.items()
    return None if derivable(value, facts.provenance.numbers_before(reply.step)) else found
