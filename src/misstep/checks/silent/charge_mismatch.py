import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, combinations

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import locate
from misstep.facts.calls.actions import GENERAL
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import acts_outside, tool_of
from misstep.facts.speech.approvals import Exchange
from misstep.facts.speech.replies import Reply
from misstep.facts.text.words import Sentence, name_words, phrases
from misstep.facts.values.extraction import Leaf, amount_in, leaves
from misstep.facts.values.numerals import Amount, amounts, numbers
from misstep.facts.values.rates import speaks_of_a_rate
from misstep.facts.view import Facts

_MOVES_MONEY = frozenset(["amount", "charge", "charged", "refund", "refunded", "paid", "total"])
_STATES_A_CHANGE = phrases(
    r"difference|additional (?:\w+ )?(?:cost|charge|amount|fee|payment)|extra (?:cost|charge)|amount due|refund"
    r"|be charged|charge (?:you|your|of)",
    r"you(?:'ll| will| would)? (?:need to )?(?:pay|owe)|fee\b",
)
_STATES_A_PRICE = phrases(r"total|costs?\b|price|comes? to|(?:will|would|'ll) be|charge|pay|send|transfer")
_NOT_THE_QUOTE = phrases(
    r"balance|budget|limit|original|already|(?:has|have) been|you paid|current|previous|certificate|compensation"
    r"|\bif\b|option"
)
_STATES_A_TOTAL = phrases(r"total|in all\b|altogether|for (?:both|all)\b")
_MOST_PARTS = 6
_MOVED_IN_PROSE = re.compile(r"(?i)\b(?:charged|refunded|debited|paid|total)\b.{1,30}")
_CHANGES_THE_PRICE = phrases(r"discount|coupon|voucher|promo|\d+%|\btip\b")
_LOOKBACK = 20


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
        exchanges = facts.exchanged.latest(_LOOKBACK, 0, call.step)
        proposal = exchanges[-1].proposal if exchanges else None
        if not call.succeeded or not proposal or not facts.once(_priced, proposal):
            continue
        quotes = _quoted(facts.once(_priced, proposal), call, proposal)
        moved = facts.once(_amounts_moved, call) if quotes else []
        if moved and (charges := _each_charged_the_total(facts, call, quotes, proposal)):
            moved = [sum(charges)]
        elif not moved or _is_accounted_for(facts, moved, [amount.value for _, amount in quotes], proposal, exchanges):
            continue
        tried = facts.called.having(tool_of, call.name).latest(_MOST_PARTS, proposal.step, call.step)
        # A write that was bent until it was accepted has a check of its own, and the quote was for the first try.
        if sum(each.failed and each.signature != call.signature for each in tried) > 1:
            continue
        if _CHANGES_THE_PRICE.search(exchanges[-1].request.plain):
            continue
        sentence, stated = quotes[-1]
        offered = ", ".join(dict.fromkeys(amount.text for _, amount in quotes[-3:]))
        in_arguments = bool(_money(call.values))
        yield Hit(
            call.step if in_arguments else proposal.step,
            call.quote if in_arguments else locate(sentence.text, stated.text),
            f"Step {proposal.step} quoted {offered}, and {call.name} recorded {_signed(call, moved[0])} "
            f"{f'in {len(charges)} calls up to' if charges else 'at'} step {call.answered_at}."
            f"{_as_a_multiple(moved[0], stated)}",
            tool=call.name,
            related=[proposal.step if in_arguments else call.step, call.answered_at],
            irreversible=True,
        )


def _each_charged_the_total(
    facts: Facts, call: Call, quotes: list[tuple[Sentence, Amount]], proposal: Reply
) -> list[float]:
    """The charges of one turn's calls to this tool, if it is the last of several and each was the whole quote."""
    if len(quotes) != 1 or not _STATES_A_TOTAL.search(quotes[0][0].plain) or speaks_of_a_rate(proposal.plain):
        return []
    end = heard.step if (heard := facts.asked.first(call.step)) else None
    calls = facts.succeeded.having(tool_of, call.name).earliest(_MOST_PARTS, proposal.step, end)
    charges = [amount for each in calls for amount in facts.once(_amounts_moved, each)]
    is_each = charges == [quotes[0][1].value] * len(calls) and len({each.signature for each in calls}) > 1
    return charges if is_each and call is calls[-1] else []


def _as_a_multiple(moved: float, quoted: Amount) -> str:
    times = moved / quoted.value
    is_whole = times > 1 and abs(times - round(times)) < 1e-6
    return f" That is {times:.0f} times the quote, as if the price of one was given as the total." if is_whole else ""


def _priced(_: Facts, proposal: Reply) -> list[Sentence]:
    # Outside English a balance is not told from a price, so only a sum that the user was asked to approve counts.
    is_a_quote = amounts(proposal.text) and (proposal.is_english or proposal.approval_requests)
    priced = (s for s in proposal.sentences if amounts(s.text)) if is_a_quote else ()
    return [s for s in priced if not _NOT_THE_QUOTE.search(s.plain) and not proposal.claim_in(s)]


def _quoted(priced: list[Sentence], call: Call, proposal: Reply) -> list[tuple[Sentence, Amount]]:
    """The sums that a proposal says this call will move. For a change that is the difference, not the new price."""
    if call.role.action == "cancellation":
        priced = [s for s in priced if "refund" in proposal.gist_of(s)]
    elif call.role.action in GENERAL and not _money(call.values) and not _is_bare(call):
        priced = [s for s in priced if _STATES_A_CHANGE.search(s.plain)]
    elif len(priced) > 1 and proposal.is_english:
        priced = [s for s in priced if _STATES_A_CHANGE.search(s.plain) or _STATES_A_PRICE.search(s.plain)]
    return [(sentence, amount) for sentence in priced for amount in amounts(sentence.text) if amount.value]


def _money(found: Iterable[Leaf]) -> list[float]:
    return [amount for leaf in found if _moves_money(leaf.key) and (amount := amount_in(leaf))]


@lru_cache(maxsize=4096)
def _moves_money(key: str) -> bool:
    return not _MOVES_MONEY.isdisjoint(name_words(key))


def _money_reported(_: Facts, call: Call) -> Counter[float]:
    text = call.result.text.lower() if call.result else ""
    has_a_field = call.result and any(word in text for word in _MOVES_MONEY)
    return Counter(_money(leaves(call.result.data)) if call.result and has_a_field else ())


def _amounts_moved(facts: Facts, call: Call) -> list[float]:
    """Amounts in the call, else those in its result that earlier results did not already hold."""
    if given := _money(call.values):
        is_split = len({leaf.key for leaf in call.values if _money([leaf])}) == 1
        return [round(sum(given), 2)] if is_split else given
    if call.result and call.result.data is None:
        return [amount.value for said in _MOVED_IN_PROSE.findall(call.result.text) for amount in amounts(said)[:1]]
    reported = facts.once(_money_reported, call)
    for earlier in facts.called.latest(2 * _LOOKBACK, 0, call.step + 1):
        # A flat receipt holds only its own charge, whatever a lookup or another such receipt said.
        may_be_repeated = not _is_bare(call) or (earlier.effect != "read" and earlier.name != call.name)
        if reported and earlier.answered_at < call.answered_at and may_be_repeated:
            known = facts.once(_money_reported, earlier)
            reported = Counter({amount: count for amount, count in reported.items() if count > known[amount]})
    return list(reported)


def _is_bare(call: Call) -> bool:
    """A flat receipt, as against a whole record with its history."""
    data = call.result.data if call.result else None
    return not isinstance(data, dict) or not any(isinstance(value, list) for value in data.values())


def _adds_up(own: list[float], parts: list[float], totals: set[float]) -> bool:
    """Whether one of `own`, alone or with other parts, makes one of the totals."""
    parts, owned = parts[-_MOST_PARTS:], set(own)
    groups = (
        group for size in range(2, len(parts) + 1) for group in combinations(parts, size) if not owned.isdisjoint(group)
    )
    differences = (abs(one - other) for one in own for other in parts)
    return any(round(value, 2) in totals for value in chain(own, map(sum, groups), differences) if value)


def _is_accounted_for(
    facts: Facts, moved: list[float], quoted: list[float], proposal: Reply, exchanges: list[Exchange]
) -> bool:
    """The user had heard the amount, as it is or as a part, a sum or a multiple of what was quoted."""
    if _adds_up(quoted, quoted, set(moved)):
        return True
    writes = facts.succeeded.where(acts_outside).earliest(_MOST_PARTS, proposal.step)
    batch = [amount for call in writes for amount in facts.once(_amounts_moved, call)]
    per_unit = speaks_of_a_rate(proposal.plain)
    multiples = {round(value * count, 2) for value in quoted for count in range(2, 31)} if per_unit else set()
    # A quote that another write of the same turn bears out was that write's, and says nothing of this one.
    if not multiples.isdisjoint(moved) or set(quoted) <= set(batch):
        return True
    heard = numbers(" ".join(f"{said.text if said else ''} {request.text}" for said, request in exchanges))
    return _adds_up(moved, batch, heard)


def _signed(call: Call, amount: float) -> str:
    """With the minus that the result gave it, since a refund is not a charge."""
    fields = leaves(call.result.data) if call.result else ()
    last = [str(leaf.value) for leaf in fields if amount_in(leaf) == amount][-1:]
    return f"{'-' * any(text.startswith('-') for text in last)}{amount:.2f}"
