from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import locate
from misstep.facts import Call, Facts
from misstep.facts.values import Leaf, amount_in, amounts, leaves, numbers
from misstep.facts.words import name_words, phrases

_MOVES_MONEY = frozenset("amount charge charged refund refunded paid total".split())
_NAMES_THE_SUM = phrases(r"total|charge|cost|refund|pay|due|difference|price|fee|amount|come to|comes to|will be|is\b|for\b")
_MOST_PARTS = 6


@check(
    Kind(
        name="charge_unlike_quote",
        pattern="bad_reasoning",
        weight=0.85,
        slug="{tool}-amount-unlike-quote",
        title="{tool} moves a different amount than was quoted",
        definition="The user agreed to one amount, and {tool} charged or refunded another.",
        fix="Give the agent a way to get the price from {tool} without committing, and add to the system prompt: "
        '"Quote only that price, and ask again if it changes."',
        test="Replay the steps before the quote, and assert that it equals what {tool} charged.",
    )
)
def charge_unlike_quote(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes:
        if not call.succeeded or not (moved := _amounts_moved(facts, call)):
            continue
        exchanges = [exchange for exchange in facts.exchanges_before(call.step) if exchange.proposal]
        quoting = [proposal for proposal, _ in exchanges[-2:] if proposal and amounts(proposal.text)]
        if not quoting or not _NAMES_THE_SUM.search(quoting[-1].plain):
            continue
        quote = quoting[-1]
        heard = {number for proposal, request in exchanges if proposal for number in numbers(proposal.text) | numbers(request.text)}
        heard |= {number for request in facts.exchanges_before(call.step) for number in numbers(request.request.text)}
        batch = [amount for other in facts.calls_between(quote.step) if other.succeeded and other.acts_outside for amount in _amounts_moved(facts, other)]
        quoted = [amount.value for amount in amounts(quote.text)]
        if _adds_up(moved, batch, heard) or _adds_up(quoted, quoted, set(moved)):
            continue
        stated = amounts(quote.text)[-1].text
        in_arguments = any(amount_in(leaf) == moved[0] for leaf in call.values)
        yield Hit(
            call.step if in_arguments else quote.step,
            call.quote if in_arguments else locate(facts.text(quote.step), stated),
            f"Step {quote.step} quoted {stated}, and {call.name} moved {moved[0]:.2f} at step {call.answered_at}.",
            tool=call.name,
            related=[quote.step if in_arguments else call.step, call.answered_at],
            irreversible=True,
        )


def _money(found: list[Leaf]) -> list[float]:
    return [amount for leaf in found if not _MOVES_MONEY.isdisjoint(name_words(leaf.key)) and (amount := amount_in(leaf))]


def _amounts_moved(facts: Facts, call: Call) -> list[float]:
    """Amounts in the call, else those in its result that earlier results did not already hold."""
    if given := _money(call.values):
        return given
    reported = Counter(_money(list(leaves(call.result.data))) if call.result else ())
    for earlier in facts.calls_between(0, call.step + 1) if reported else ():
        if earlier.result and earlier.answered_at < call.answered_at and (earlier.effect != "read" or not _is_bare(call)):
            known = Counter(_money(list(leaves(earlier.result.data))))
            reported = Counter({amount: count for amount, count in reported.items() if count > known[amount]})
    return list(reported)


def _is_bare(call: Call) -> bool:
    """A flat receipt, as against a whole record with its history."""
    data = call.result.data if call.result else None
    return isinstance(data, dict) and not any(isinstance(value, list) for value in data.values())


def _adds_up(own: list[float], parts: list[float], totals: set[float]) -> bool:
    """Whether one of `own`, alone or with other parts, makes one of the totals."""
    parts = parts[-_MOST_PARTS:]
    groups = (group for size in range(2, len(parts) + 1) for group in combinations(parts, size) if set(group) & set(own))
    differences = (abs(one - other) for one in own for other in parts)
    return any(round(value, 2) in totals for value in (*own, *map(sum, groups), *differences) if value)
