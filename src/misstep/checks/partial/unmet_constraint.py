"""The request sets a limit or names an option, and what the agent chose does not meet it."""

import re
from collections.abc import Iterator

from misstep.checks.partial.cart import unmet_in_its_cart
from misstep.checks.partial.choices import fields_of, last_page, other_options, unmet_in_its_record, unmet_on_its_page
from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import is_a_purchase
from misstep.facts.calls.records import returned_record, waiting_status
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import name_words
from misstep.facts.values.extraction import amount_in, leaves, spelled
from misstep.facts.values.numerals import amounts
from misstep.facts.values.rates import names_a_rate, speaks_of_a_rate
from misstep.facts.view import Facts

_LIMIT = re.compile(
    r"\b(?:under|below|within|(?:less|lower|cheaper|no more|not more) than|at most|up to|(?:budget|limit|max(?:imum)?)"
    r"(?: of| is|:)?|(?:not|don't|never) (?:spend|pay|go) (?:more than|over|above)) "
)
_OF_A_PRICE = re.compile(r"\b(?:price|cost|spend|pay|budget)\w*\W(?:\w+ ){0,3}$")
_IN_ALL = re.compile(r"\b(?:total|all.in|in all|including|altogether)\b")
_TOTALS = ("total", "charged")
_LONGEST_REQUEST = 600
_AFTER_THE_LIMIT = 24


@check(
    Kind(
        name="unmet_constraint",
        pattern="drift",
        weight=0.75,
        slug="choice-does-not-meet-the-request",
        title="Given conditions in the request, goes through with a choice that does not meet them",
        definition="The request set a price limit or named an option. What the agent then chose with {tool} "
        "contradicts it, or leaves it unselected.",
        fix='Add to the system prompt: "Before you call {tool}, list each condition in the request, and check the '
        'choice against it."',
        test="Replay the steps before the call, and assert that the choice has what was asked for.",
    )
)
def unmet_constraint(facts: Facts) -> Iterator[Hit]:
    # In a conversation the user may have settled for something else, and with two choices either may meet it.
    if len(facts.requests) != 1 or len(chosen := facts.succeeded.where(_chooses).items) != 1:
        return
    (request,), (call,) = facts.requests.values(), chosen
    if len(request.text) > _LONGEST_REQUEST or (facts.final_reply and facts.final_reply.admits_trouble):
        return
    unmet = (
        each
        for find in (_over_the_limit, unmet_in_its_record, other_options, unmet_on_its_page, unmet_in_its_cart)
        for each in find(facts, request, call)
    )
    for sort, (wanted, what) in {sort: rest for sort, *rest in unmet}.items():
        words = f'The user asked: "{excerpt(locate(request.text, wanted), limit=140)}" {what}'
        yield Hit(
            call.step,
            call.quote,
            words,
            tool=call.name,
            detail=sort,
            related=[request.step],
            irreversible=call.left_a_mark,
        )


def _chooses(call: Call) -> bool:
    is_a_choice = (call.acts_outside and call.role.action == "booking") or is_a_purchase(call)
    return is_a_choice and not waiting_status(call)


def _over_the_limit(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    stated = _LIMIT.search(request.text.lower().replace("’", "'"))
    after = request.text[stated.end() : stated.end() + _AFTER_THE_LIMIT] if stated else ""
    is_a_price = stated and _OF_A_PRICE.search(request.text[: stated.end()].lower()) and after[:1].isdigit()
    limits = amounts(after) or amounts(f"${after}" * bool(is_a_price))
    if not limits or len(amounts(request.text)) > 1:
        return
    if speaks_of_a_rate(request.plain):
        rates = [float(value) for key, value in fields_of(facts, call) if _is_a_rate(key, value)]
        if rates and min(rates) > limits[0].value:
            yield "price limit", limits[0].text.lstrip("$"), f"The choice has a rate of {spelled(min(rates))}."
        return
    prices = [price for leaf in fields_of(facts, call) if (price := amount_in(leaf))]
    if _IN_ALL.search(request.plain):
        prices = [
            price for leaf in leaves(returned_record(call)) if leaf.key in _TOTALS and (price := amount_in(leaf))
        ] or prices
    if not prices and (page := last_page(facts, call)) and page.result:
        prices = [amounts(page.result.text)[0].value]
    if prices and min(prices) > limits[0].value:
        yield "price limit", limits[0].text.lstrip("$"), f"The choice costs {spelled(min(prices))}."


def _is_a_rate(key: str, value: object) -> bool:
    return type(value) in (int, float) and names_a_rate(key) and "cents" not in name_words(key)
