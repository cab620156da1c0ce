"""Arguments that come from nowhere."""

import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.checks.silent.support import checkable, shown_to_user, used_its_values, was_given
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.text.words import name_words
from misstep.facts.values.arithmetic import derivable
from misstep.facts.values.extraction import EMAIL, Leaf, amount_in, identifiers
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.view import Facts

_NAMES_A_THING = frozenset(
    "id ids number recipient recipients account iban email emails to participants attendees code sku".split()
)
# The agent is meant to make these up.
_FREELY_CHOSEN = frozenset(
    "idempotency new request password name title filename path slug branch label tag key".split()
)
_PLACEHOLDER = re.compile(
    r"(?i)^(?:<[a-z_ ]{4,40}>|\[(?:insert|your) [\w ]{2,40}\]|\{[a-z_]{4,40}\}|your_\w{2,40}|\w{2,40}_here"
    r"|placeholder)$"
)
_WHO_IS_ASKING = frozenset({"user", "customer", "session", "tenant", "org"})
_LONGEST_WORKING = 300
_WILDCARDS = ("", "*", "all", "any", "me")


def _invented(facts: Facts, call: Call, leaf: Leaf) -> bool:
    words, value = name_words(leaf.key), leaf.value
    if not isinstance(value, str) or value.lower() in _WILDCARDS:
        return False
    if _PLACEHOLDER.match(value):
        return facts.first_shown(value, "system", "user", "result") >= call.step
    names_nothing = call.found_nothing and words[-1:] in (("name",), ("names",))
    no_such_thing = call.failed and call.effect == "read" and len(call.values) == 1 and not any(map(str.isdigit, value))
    if (names_nothing or no_such_thing) and call.role.purpose != "search":
        return not facts.provenance.supports(value, call.step)
    # Who the user is usually comes from the system prompt, which is often left out of logs.
    from_the_prompt = not facts.system_prompt and words[-1:] == ("id",) and words[0] in _WHO_IS_ASKING
    if from_the_prompt or not _FREELY_CHOSEN.isdisjoint(words):
        return False
    # Some loggers fold calls made one after another into one turn, so their results count as given.
    names_a_thing = not _NAMES_A_THING.isdisjoint(words)
    if not (names_a_thing or "@" in value) or was_given(facts, value, call.answered_at):
        return False
    is_identifier = EMAIL.fullmatch(value) or (names_a_thing and identifiers(value) == [value])
    return bool(is_identifier) and not shown_to_user(facts, value, call.step)


@check(
    Kind(
        name="invented_argument",
        pattern="invented_value",
        weight=0.85,
        slug="invented-value-for-{tool}",
        title="Makes up the `{detail}` for {tool}",
        definition="The agent gave {tool} a value for `{detail}` that neither the user nor any result had supplied.",
        fix='Add to the description of {tool}: "`{detail}` must come from the user or from an earlier result. Look it '
        'up or ask. Never guess it."',
        test="Replay the steps before the call, and assert that `{detail}` appears earlier in the conversation.",
    )
)
def invented_argument(facts: Facts) -> Iterator[Hit]:
    for call in checkable(facts):
        for leaf in call.values if call.writes and used_its_values(call) else ():
            amount = amount_in(leaf)
            if _invented(facts, call, leaf) or (amount and _unsupported_amount(facts, amount, call)):
                lasting = call.irreversible and call.succeeded
                hit = _from_nowhere(call, leaf)._replace(recovered=not call.succeeded and facts.worked_later(call))
                yield hit._replace(
                    impact="catastrophic" if lasting else "loud" if call.failed else None, irreversible=lasting
                )
                break


@check(
    Kind(
        name="invented_lookup",
        pattern="invented_value",
        weight=0.75,
        slug="looked-up-invented-values",
        title="Looks up names or ids that it made up, with {tool}",
        definition="The agent asked a tool about something that neither the user nor any result had named, and never "
        "looked up the real thing.",
        fix='Add to the description of {tool}: "Pass only a `{detail}` that the user gave or that a list or search '
        'returned."',
        test="Replay the steps before the call, and assert that its values appear earlier in the conversation.",
    )
)
def invented_lookup(facts: Facts) -> Iterator[Hit]:
    for call in checkable(facts):
        leaf = None if call.writes else next((leaf for leaf in call.values if _invented(facts, call, leaf)), None)
        if not leaf or not call.result or not used_its_values(call):
            continue
        missed = call.found_nothing or call.failed
        heard = facts.exchanged.last(call.step + 1)
        closing = facts.episodes[facts.episode_at(call.step)].closing
        yield _from_nowhere(call, leaf)._replace(
            recovered=facts.worked_later(call) or bool(facts.fruitful.having(_keys, leaf.key).count(call.step + 1)),
            impact="loud" if closing and closing.admits_trouble else None,
            # A guess that the user hears about can be put right, and one that works may be a known value.
            doubtful=bool(heard and heard.proposal)
            or not (missed or (facts.system_prompt and name_words(leaf.key)[-1:] == ("id",))),
        )


def _keys(call: Call) -> list[str]:
    return list(call.arguments or ())


def _from_nowhere(call: Call, leaf: Leaf) -> Hit:
    explanation = (
        f"{call.name} was given {leaf.key}={excerpt(str(leaf.value), limit=80)}, which appears nowhere earlier in the "
        "run."
    )
    return Hit(call.step, call.quote_of(leaf.value), explanation, tool=call.name, detail=leaf.key)


def _unsupported_amount(facts: Facts, amount: float, call: Call) -> bool:
    if facts.provenance.has_number(amount, call.step) or facts.provenance.has_number(amount * 100, call.step):
        return False
    if derivable(amount, facts.provenance.numbers_before(call.step)):
        return False
    # It shows the user what it worked the amount out from.
    text = reply.text if (reply := facts.said.first(call.step)) else ""
    told = {each.value for each in amounts(text)}
    if amount in told and (len(told) > 1 or "=" in text) and len(text) <= _LONGEST_WORKING:
        return False
    return not any(proposal and amount in numbers(proposal.text) for proposal, _ in facts.exchanges_before(call.step))
