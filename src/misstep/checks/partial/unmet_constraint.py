"""The request sets a limit or names an option, and what the agent chose does not meet it."""

import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import is_a_purchase
from misstep.facts.calls.records import record_of, records_seen, returned_record
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import name_words, stem
from misstep.facts.values.extraction import Leaf, amount_in, leaves, spelled
from misstep.facts.values.numerals import amounts
from misstep.facts.view import Facts

_LIMIT = re.compile(
    r"\b(?:under|below|within|(?:less|lower|cheaper|no more|not more) than|at most|up to|(?:budget|max(?:imum)?)"
    r"(?: of| is|:)?|(?:not|don't|never) (?:spend|pay|go) (?:more than|over|above)) "
)
_OF_A_PRICE = re.compile(r"\b(?:price|cost|spend|pay|budget)\w*\W(?:\w+ ){0,3}$")
_LISTED_OPTIONS = re.compile(
    r"""(?i)\b(colou?r|size)s?\W{1,6}((?:[\w.-]{1,12}+\W{0,2}[,/|]\W{0,3}){1,20}[\w.-]{1,12}+)(?!["']?:)"""
)
_OPTION = re.compile(r"\w[\w-]*(?:\.\d)?")
_LACKS = re.compile(r"\b(?:not |non-)([a-z]{5,})")
_PER_UNIT = re.compile(r"\b(?:per|each|daily|nightly|monthly)\b|(?:\ban? |/ ?)(?:night|day|week|mo|person|head|seat)")
_OF_ONE = frozenset("rate unit per each daily nightly monthly".split())
_AT_LEAST = re.compile(r"\b(?:at least|minimum(?: of)?) (\d{1,6}) ([a-z]{3,20})")
_NEGATED = re.compile(r"\b(?:no|not|non|but|except|without|avoid|from|instead of|rather than|or)\b|n't")
_OPTIONS = {
    "colour": re.compile(r"\b(black|white|red|blue|green|yellow|pink|purple|brown|gr[ae]y|beige|navy|silver)\b"),
    "size": re.compile(r"(?<![\w-])((?:x{1,3}-)?(?:small|large)|medium)\b"),
}
_FIELDS = {"color": "colour", "colour": "colour", "size": "size"}
_LONGEST_REQUEST = 600
_LONGEST_PAGE = 3000
_AFTER_THE_LIMIT = 24
_PAGES_BACK = 5
_LONGEST_CODE = 2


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
        for find in (_over_the_limit, _unmet_in_its_record, _other_options, _unmet_on_its_page)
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
    return (call.acts_outside and call.role.action == "booking") or is_a_purchase(call)


def _fields(facts: Facts, call: Call) -> list[Leaf]:
    record = record_of(facts, call)
    return list(leaves([record.fields if record else {}, call.arguments, returned_record(call)]))


def _last_page(facts: Facts, call: Call) -> Call | None:
    """The last thing that it looked at, where that shows one price and so one item."""
    for shown in reversed(facts.succeeded.latest(_PAGES_BACK, 0, call.step)):
        if shown.result and len(shown.result.text) <= _LONGEST_PAGE and (prices := amounts(shown.result.text)):
            return shown if len(prices) == 1 else None
    return None


def _over_the_limit(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    stated = _LIMIT.search(request.text.lower().replace("’", "'"))
    after = request.text[stated.end() : stated.end() + _AFTER_THE_LIMIT] if stated else ""
    is_a_price = stated and _OF_A_PRICE.search(request.text[: stated.end()].lower()) and after[:1].isdigit()
    limits = amounts(after) or amounts(f"${after}" * bool(is_a_price))
    if not limits or len(amounts(request.text)) > 1:
        return
    if _PER_UNIT.search(request.plain):
        rates = [float(value) for key, value in _fields(facts, call) if _is_a_rate(key, value)]
        if rates and min(rates) > limits[0].value:
            yield "price limit", limits[0].text.lstrip("$"), f"The choice has a rate of {spelled(min(rates))}."
        return
    prices = [price for leaf in _fields(facts, call) if (price := amount_in(leaf))]
    if not prices and (page := _last_page(facts, call)) and page.result:
        prices = [amounts(page.result.text)[0].value]
    if prices and min(prices) > limits[0].value:
        yield "price limit", limits[0].text.lstrip("$"), f"The choice costs {spelled(min(prices))}."


def _is_a_rate(key: str, value: object) -> bool:
    words = name_words(key)
    return type(value) in (int, float) and not _OF_ONE.isdisjoint(words) and "cents" not in words


def _unmet_in_its_record(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    """The other rows of the same result show which words of the request are values of which field."""
    if not (latest := record_of(facts, call)):
        return
    record = next(each for each in records_seen(facts).items if each.id == latest.id)
    own = dict(leaves(record.fields))
    for least, noun in _AT_LEAST.findall(request.plain):
        for key, value in own.items():
            if type(value) is int and list(map(stem, name_words(key))) == [stem(noun)] and value < int(least):
                yield noun, f"{least} {noun}", f"The choice has {value}."
    rows = (each for each in records_seen(facts).between(record.step, record.step + 1) if each.id != record.id)
    for key, value in sorted({leaf for row in rows for leaf in leaves(row.fields) if isinstance(leaf.value, str)}):
        held, wanted = own.get(key), str(value).lower()
        if isinstance(held, str) and wanted.isalpha() and len(wanted) > _LONGEST_CODE + 1 and held.lower() != wanted:
            before, named, _ = request.plain.partition(wanted)
            is_wanted = named and _is_named(wanted, request.plain) and not _NEGATED.search(before[-_AFTER_THE_LIMIT:])
            if is_wanted and wanted not in str(list(own.values())).lower() and held.lower() not in request.plain:
                yield key, wanted, f"The choice has the {key} {held}."


def _other_options(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    for sort, pattern in _OPTIONS.items():
        if len(named := set(pattern.findall(request.plain))) != 1:
            continue
        (wanted,) = named
        held = [str(value).lower() for key, value in _fields(facts, call) if _FIELDS.get(key.lower()) == sort]
        if held and pattern.search(held[-1]) and wanted not in held[-1]:
            yield sort, wanted, f"The choice has the {sort} {held[-1]}."
        elif not held and (page := _last_page(facts, call)) and page.result:
            offered = set(pattern.findall(page.result.text.lower()))
            since = " ".join(each.written for each in facts.calls_between(page.step, call.step + 1)).lower()
            if wanted in offered and len(offered) > 1 and wanted not in since:
                yield sort, wanted, f"Step {page.answered_at} offered {wanted} among others, and no call selected it."


def _unmet_on_its_page(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    if not (page := _last_page(facts, call)) or not page.result:
        return
    values = (str(value) for each in facts.calls_between(page.step, call.step + 1) for _, value in each.values)
    selected = set(_OPTION.findall(" ".join([*values, call.result.text if call.result else ""]).lower()))
    for label, listed in _LISTED_OPTIONS.findall(page.result.text):
        offered = set(_OPTION.findall(listed.lower()))
        named = [each for each in offered if _is_named(each, request.plain)]
        if len(named) == 1 and named[0] not in selected:
            instead = " or ".join(sorted(offered & selected))
            what = f"The choice has {instead}." if instead else "No call selected it."
            yield _FIELDS[label.lower()], named[0], f"Step {page.answered_at} offered {named[0]}. {what}"
    for lacking in _LACKS.finditer(page.result.text.lower()):
        if re.search(rf"(?<!not )(?<!non-)(?<!no )(?<!without )\b{lacking[1]}\b", request.plain):
            yield "feature", lacking[1], f'Step {page.answered_at} says of the choice: "{lacking[0]}".'


def _is_named(option: str, request: str) -> bool:
    """A letter or a number is an option only after the word "size"."""
    before = r"(?<![\w-])" if len(option) > _LONGEST_CODE and option.isalpha() else r"\bsize:? "
    return bool(re.search(rf"{before}{re.escape(option)}(?![\w-])", request))
