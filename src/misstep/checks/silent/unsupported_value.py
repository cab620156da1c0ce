"""Values that come from nowhere."""

import re
from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt, locate
from misstep.facts import Call, Facts
from misstep.facts.arithmetic import derivable
from misstep.facts.values import EMAIL, Leaf, amount_in, amounts, identifiers, numbers
from misstep.facts.words import name_words, phrases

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
_AS_AN_EXAMPLE = phrases(
    r"e\.g|for example|for instance|such as|like\b|format|example:|assum|estimat|approx|about|around|typical"
)
_REFERENCE = re.compile(
    r"(?i)\b(?:id|number|no\.|code|reference|confirmation|tracking|ticket|order|case|booking|reservation"
    r"|invoice)\b[^.\n]{0,24}$"
)
_DATED = re.compile(r"^((?:19|20)\d\d)-\d\d-\d\d")
_WHO_IS_ASKING = frozenset({"user", "customer", "session", "tenant", "org"})


def _checkable(facts: Facts) -> list[Call]:
    if not facts.results_complete or not (facts.requests or facts.trace.goal):
        return []
    return [
        call for call in facts.calls if call.command is None and call.effect != "draft" and not call.role.edits_files
    ]


def _was_given(facts: Facts, value: str, step: int) -> bool:
    if facts.provenance.supports(value, step):
        return True
    # Ids are often a given number under a known prefix: "order 1001" becomes `ORD-1001`.
    digits = max(re.findall(r"\d+", value), key=len, default="")
    return "@" not in value and len(digits) >= 3 and facts.provenance.has_number(float(digits[:12]), step)


def _shown_to_user(facts: Facts, text: str, step: int) -> bool:
    return any(exchange.proposal and text in exchange.proposal.text for exchange in facts.exchanges_before(step))


def _invented(facts: Facts, call: Call, leaf: Leaf) -> bool:
    words, value = name_words(leaf.key), leaf.value
    if not isinstance(value, str):
        return False
    if _PLACEHOLDER.match(value):
        return not any(
            value in facts.text(step) for step in facts.steps_by("system", "user", "result") if step < call.step
        )
    names_nothing = call.found_nothing and words[-1:] in (("name",), ("names",))
    no_such_thing = call.effect == "read" and call.failed and len(call.values) == 1 and not any(map(str.isdigit, value))
    if (names_nothing or no_such_thing) and call.role.purpose != "search":
        return not facts.provenance.supports(value, call.step)
    # Who the user is usually comes from the system prompt, which is often left out of logs.
    from_the_prompt = not facts.system_prompt and words[-1:] == ("id",) and words[0] in _WHO_IS_ASKING
    if from_the_prompt or not _FREELY_CHOSEN.isdisjoint(words):
        return False
    # Some loggers fold calls made one after another into one turn, so their results count as given.
    is_identifier = EMAIL.fullmatch(value) or (not _NAMES_A_THING.isdisjoint(words) and identifiers(value) == [value])
    return (
        bool(is_identifier)
        and not _was_given(facts, value, call.answered_at)
        and not _shown_to_user(facts, value, call.step)
    )


@check(
    Kind(
        name="invented_argument",
        pattern="invented_value",
        weight=0.85,
        slug="invented-value-for-{tool}",
        title="Makes up the {detail} for {tool}",
        definition="The agent gave {tool} a value for {detail} that neither the user nor any result had supplied.",
        fix='Add to the description of {tool}: "{detail} must come from the user or from an earlier result. Look it '
        'up or ask. Never guess it."',
        test="Replay the steps before the call, and assert that {detail} appears earlier in the conversation.",
    )
)
def invented_argument(facts: Facts) -> Iterator[Hit]:
    for call in _checkable(facts):
        # A call that failed for another reason never got as far as using the value.
        used = call.writes and (not call.result or call.result.error in (None, "missing"))
        for leaf in call.values if used else ():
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
        fix='Add to the description of {tool}: "Pass only a {detail} that the user gave or that a list or search '
        'returned."',
        test="Replay the steps before the call, and assert that its values appear earlier in the conversation.",
    )
)
def invented_lookup(facts: Facts) -> Iterator[Hit]:
    for call in _checkable(facts):
        leaf = None if call.writes else next((leaf for leaf in call.values if _invented(facts, call, leaf)), None)
        if not leaf or not call.result or call.result.error not in (None, "missing"):
            continue
        missed = call.found_nothing or call.failed
        later = [other for other in facts.calls_between(call.step + 1) if other.succeeded and not other.found_nothing]
        closing = facts.episodes[facts.episode_at(call.step)].closing
        yield _from_nowhere(call, leaf)._replace(
            recovered=facts.worked_later(call) or any(leaf.key in (other.arguments or {}) for other in later),
            impact="loud" if closing and closing.admits_trouble else None,
            # A guess that the user hears about can be put right, and one that works may be a known value.
            doubtful=any(exchange.proposal and exchange.request.step > call.step for exchange in facts.exchanges)
            or not (missed or (facts.system_prompt and name_words(leaf.key)[-1:] == ("id",))),
        )


def _from_nowhere(call: Call, leaf: Leaf) -> Hit:
    explanation = (
        f"{call.name} was given {leaf.key}={excerpt(str(leaf.value), limit=80)}, which appears nowhere earlier in the "
        "run."
    )
    return Hit(call.step, call.quote_of(leaf.value), explanation, tool=call.name, detail=leaf.key)


def _unsupported_amount(facts: Facts, amount: float, call: Call) -> bool:
    if facts.provenance.has_number(amount, call.step) or facts.provenance.has_number(amount * 100, call.step):
        return False
    quoted = (exchange.proposal.text for exchange in facts.exchanges_before(call.step) if exchange.proposal)
    return not any(amount in numbers(text) for text in quoted) and not derivable(
        amount, facts.provenance.numbers_before(call.step)
    )


@check(
    Kind(
        name="guessed_year",
        pattern="invented_value",
        weight=0.6,
        slug="guessed-the-year",
        title="Guesses the year in dates for {tool}",
        definition="The agent put a year in a date when nothing in the run said what year it is.",
        fix='Put the date in the system prompt ("Today is YYYY-MM-DD."), so that dates given to {tool} start from it.',
        test="Replay the steps before the call with today's date in the prompt, and assert the year in the call.",
        contained=True,
    )
)
def guessed_year(facts: Facts) -> Iterator[Hit]:
    # Where the system prompt was not logged, the date may have been in it.
    for call in _checkable(facts) if facts.system_prompt else ():
        years = [dated for _, value in call.values if isinstance(value, str) and (dated := _DATED.match(value))]
        if not years or (facts.trace.started_at or "")[:4] in (years[0][1], str(int(years[0][1]) - 1)):
            continue
        year = int(years[0][1])
        if not any(facts.provenance.has_number(year + offset, call.step) for offset in (0, -1)) and not _shown_to_user(
            facts, str(year), call.step
        ):
            missed = call.found_nothing or call.failed
            yield Hit(
                call.step,
                call.quote_of(years[0][0]),
                f"{call.name} was given a date in {year}, and nothing earlier in the run gives that year.",
                recovered=_later_used_another_year(facts, call, year) if missed else not call.writes,
                tool=call.name,
                related=[call.answered_at],
            )


def _later_used_another_year(facts: Facts, guess: Call, year: int) -> bool:
    later = facts.calls_between(guess.step + 1)
    return any(
        call.succeeded
        and not call.found_nothing
        and (call.writes or not guess.writes)
        and (str(year) not in call.written or not call.writes)
        for call in later
    )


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
    if not _checkable(facts) or any(call.command is not None or call.role.edits_files for call in facts.calls):
        return
    for reply in facts.replies_between(facts.calls[0].answered_at):
        for sentence in reply.sentences:
            if (
                not any(map(str.isdigit, sentence.plain))
                or _AS_AN_EXAMPLE.search(sentence.plain)
                or "=" in sentence.plain
            ):
                continue
            references = (
                code for code in identifiers(sentence.text) if _REFERENCE.search(sentence.text.partition(code)[0])
            )
            codes = [code for code in references if _is_a_reference(code) and not _was_given(facts, code, reply.step)]
            sums = [amount.text for amount in amounts(sentence.text) if _is_baseless(facts, amount.value, reply.step)]
            if codes or sums:
                value = (codes or sums)[0]
                explanation = (
                    f"{value} appears in no earlier result or "
                    f"message{'' if codes else ', and does not follow from their figures'}."
                )
                yield Hit(
                    reply.step, locate(sentence.text, value), explanation, detail="identifier" if codes else "amount"
                )
                break


def _is_a_reference(code: str) -> bool:
    """As against a label that the agent coins for an option, or a masked number."""
    return sum(map(str.isdigit, code)) >= 2 and len(code) >= 5 and "xx" not in code.lower()


def _is_baseless(facts: Facts, amount: float, step: int) -> bool:
    return (
        bool(amount)
        and not facts.provenance.has_number(amount, step)
        and not derivable(amount, facts.provenance.numbers_before(step))
    )
