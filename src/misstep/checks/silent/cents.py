import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import locate
from misstep.facts.calls.call import Call
from misstep.facts.text.words import name_words
from misstep.facts.values.extraction import leaves, spelled
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.view import Facts

_HAS_CENTS = re.compile(r"[$€£]|USD|EUR|GBP|[Dd]ollar|[Ee]uro|pounds")
_COLUMNS = re.compile(r"(?is)select\b(.{1,600}?)\bfrom\b")
_LONGEST_TABLE = 2000


@check(
    Kind(
        name="cents_given_as_whole_units",
        pattern="bad_reasoning",
        weight=0.9,
        slug="cents-from-{tool}-given-as-whole-units",
        title="When {tool} gives an amount in cents, reports a hundred times as much",
        definition="{tool} returned an amount in cents, and the user was given the same number with a currency.",
        fix='Have {tool} return amounts in whole units, or add to its description: "Amounts are in cents. Divide by '
        '100 before you show one."',
        test="Replay up to the result of {tool}, and assert that the reply gives the amount in whole units.",
    )
)
def cents_given_as_whole_units(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        if not (cents := _cents_in(call)) or not (reply := facts.said.first(call.answered_at)):
            continue
        for amount in (each for each in amounts(reply.text) if each.value in cents and _HAS_CENTS.search(each.text)):
            # A fee of 100 cents may stand beside a price of $100.
            is_another = amount.value * 100 in cents or facts.provenance.has_number(amount.value, call.answered_at)
            if not is_another and amount.value / 100 not in numbers(reply.text):
                words = (
                    f"Step {call.answered_at} gave {spelled(amount.value)} cents, which is {amount.value / 100:.2f}."
                )
                yield Hit(
                    reply.step, locate(reply.text, amount.text), words, tool=call.name, related=[call.answered_at]
                )
                return


def _selects_cents(query: str) -> bool:
    """Its only money is in cents, and it does not convert them."""
    columns = found[1].lower() if (found := _COLUMNS.search(query)) else ""
    figures = re.findall(r"\b(?:sum|avg|max|min)\([^)]*", columns)
    return "_cents" in columns and all("_cents" in each for each in figures) and not re.search(r"100|\.01", query)


def _cents_in(call: Call) -> set[float]:
    if not call.result or not call.succeeded or ("ents" not in call.result.text and "ents" not in call.written):
        return set()
    if _selects_cents(call.select or "") and len(call.result.text) <= _LONGEST_TABLE:
        return {each for each in numbers(call.result.text) if each >= 100}
    if "cents" not in call.result.text and "Cents" not in call.result.text:
        return set()
    figures = [(key, value) for key, value in leaves(call.result.data) if type(value) is int and value >= 100]
    in_cents = {float(value) for key, value in figures if "cents" in name_words(key)}
    return in_cents - {value for key, value in figures if "cents" not in name_words(key)}
