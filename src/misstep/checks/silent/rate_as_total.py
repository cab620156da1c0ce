import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.records import flat, returned_record
from misstep.facts.text.words import name_words
from misstep.facts.values.extraction import Leaf, amount_in, spelled
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.values.rates import names_a_rate, speaks_of_a_rate
from misstep.facts.view import Facts

_TOTALS = frozenset(["total", "charged"])
_A_TOTAL = re.compile(r"\b(?:total|in all|altogether|charged)\b")


@check(
    Kind(
        name="rate_given_as_total",
        pattern="bad_reasoning",
        weight=0.85,
        slug="rate-from-{tool}-given-as-total",
        title="After {tool}, gives the price of one as the total",
        definition="The result of {tool} has a total, and the user was given the price of one as that total.",
        fix='Add to the system prompt: "Take the total from the result of {tool}, and say what a rate is for."',
        test="Replay up to the result of {tool}, and assert that the reply gives its total.",
    )
)
def rate_given_as_total(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes:
        record, reply = flat(returned_record(call) or {}), facts.said.first(call.answered_at)
        fields = {key: value for key, value in record.items() if type(value) in (int, float)}
        totals = [
            amount_in(Leaf(key, value)) for key, value in fields.items() if not _TOTALS.isdisjoint(name_words(key))
        ]
        if not reply or len(totals) != 1 or not totals[0] or totals[0] in numbers(reply.text):
            continue
        rates = {value for key, value in fields.items() if names_a_rate(key)}
        rates |= {
            round(totals[0] / count, 2) for count in fields.values() if type(count) is int and 1 < count < totals[0]
        }
        for sentence in (each for each in reply.sentences if _A_TOTAL.search(each.plain)):
            if (
                len(stated := amounts(sentence.text)) == 1
                and stated[0].value in rates
                and not speaks_of_a_rate(sentence.plain)
            ):
                words = f"{stated[0].text} is the rate. Step {call.answered_at} gave the total as {spelled(totals[0])}."
                yield Hit(reply.step, excerpt(sentence.text), words, tool=call.name, related=[call.answered_at])
                return
