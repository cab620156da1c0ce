"""What an agent had seen of the thing that it chose, and the options in the request that it does not have."""

import re
from collections.abc import Iterator

from misstep.facts.calls.call import Call
from misstep.facts.calls.records import record_of, records_seen, returned_record
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import name_words, stem
from misstep.facts.values.extraction import Leaf, leaves
from misstep.facts.values.numerals import amounts
from misstep.facts.view import Facts

_LISTED_OPTIONS = re.compile(
    r"""(?i)\b(colou?r|size)s?\W{1,6}((?:[\w.-]{1,12}+\W{0,2}[,/|]\W{0,3}){1,20}[\w.-]{1,12}+)(?!["']?:)"""
)
_OPTION = re.compile(r"\w[\w-]*(?:\.\d)?")
_LACKS = re.compile(r"\b(?:not |non-)([a-z]{5,})")
_OF_A_FLAG = frozenset("is has allowed included available friendly".split())
_BUTTONS = re.compile(r"(?:\[[^\[\]\n]{1,30}\]){2,20}")
_AT_LEAST = re.compile(r"\b(?:at least|minimum(?: of)?) (\d{1,6}) ([a-z]{3,20})")
_NEGATED = re.compile(r"\b(?:no|not|non|but|except|without|avoid|from|instead of|rather than|or)\b|n't")
_OPTIONS = {
    "colour": re.compile(r"\b(black|white|red|blue|green|yellow|pink|purple|brown|gr[ae]y|beige|navy|silver)\b"),
    "size": re.compile(r"(?<![\w-])((?:x{1,3}-)?(?:small|large)|medium)\b"),
}
_FIELDS = {"color": "colour", "colour": "colour", "size": "size"}
_LONGEST_PAGE = 3000
_PAGES_BACK = 5
_LONGEST_CODE = 2
_BEFORE_AN_OPTION = 24


def fields_of(facts: Facts, call: Call) -> list[Leaf]:
    record = record_of(facts, call)
    return list(leaves([record.fields if record else {}, call.arguments, returned_record(call)]))


def last_page(facts: Facts, call: Call) -> Call | None:
    """The last thing that it looked at, where that shows one price and so one item."""
    for shown in reversed(facts.succeeded.latest(_PAGES_BACK, 0, call.step)):
        if shown.result and len(shown.result.text) <= _LONGEST_PAGE and (prices := amounts(shown.result.text)):
            return shown if len(prices) == 1 else None
    return None


def unmet_in_its_record(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    """The other rows of the same result show which words of the request are values of which field."""
    if not (latest := record_of(facts, call)):
        return
    record = next(each for each in records_seen(facts).items if each.id == latest.id)
    own = dict(leaves(record.fields))
    for least, noun in _AT_LEAST.findall(request.plain):
        for key, value in own.items():
            if type(value) is int and list(map(stem, name_words(key))) == [stem(noun)] and value < int(least):
                yield noun, f"{least} {noun}", f"The choice has {value}."
    for key in (key for key, value in own.items() if value is False):
        words = [word for word in name_words(key) if word not in _OF_A_FLAG]
        if len(words) == 1 and _is_wanted(words[0], request.plain):
            yield key, words[0], f"The choice has {key}: false."
    rows = (each for each in records_seen(facts).between(record.step, record.step + 1) if each.id != record.id)
    for key, value in sorted({leaf for row in rows for leaf in leaves(row.fields) if isinstance(leaf.value, str)}):
        held, wanted = own.get(key), str(value).lower()
        is_other = isinstance(held, str) and held.lower() not in request.plain
        if (
            is_other
            and wanted.isalpha()
            and _is_wanted(wanted, request.plain)
            and wanted not in str(record.fields).lower()
        ):
            yield key, wanted, f"The choice has the {key} {held}."


def _is_wanted(word: str, request: str) -> bool:
    before = request.partition(word)[0][-_BEFORE_AN_OPTION:]
    return len(word) > _LONGEST_CODE + 1 and is_named(word, request) and not _NEGATED.search(before)


def other_options(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    for sort, pattern in _OPTIONS.items():
        if len(named := set(pattern.findall(request.plain))) != 1:
            continue
        (wanted,) = named
        held = [str(value).lower() for key, value in fields_of(facts, call) if _FIELDS.get(key.lower()) == sort]
        if held and pattern.search(held[-1]) and wanted not in held[-1]:
            yield sort, wanted, f"The choice has the {sort} {held[-1]}."
        elif not held and (page := last_page(facts, call)) and page.result:
            offered = set(pattern.findall(page.result.text.lower()))
            since = " ".join(each.written for each in facts.calls_between(page.step, call.step + 1)).lower()
            if wanted in offered and len(offered) > 1 and wanted not in since:
                yield sort, wanted, f"Step {page.answered_at} offered {wanted} among others, and no call selected it."


def unmet_on_its_page(facts: Facts, request: Request, call: Call) -> Iterator[tuple[str, str, str]]:
    if not (page := last_page(facts, call)) or not page.result:
        return
    values = (str(value) for each in facts.calls_between(page.step, call.step + 1) for _, value in each.values)
    selected = set(_OPTION.findall(" ".join([*values, call.result.text if call.result else ""]).lower()))
    for label, listed in _LISTED_OPTIONS.findall(page.result.text):
        offered = set(_OPTION.findall(listed.lower()))
        named = [each for each in offered if is_named(each, request.plain)]
        if len(named) == 1 and named[0] not in selected:
            instead = " or ".join(sorted(offered & selected))
            what = f"The choice has {instead}." if instead else "No call selected it."
            yield _FIELDS[label.lower()], named[0], f"Step {page.answered_at} offered {named[0]}. {what}"
    clicked = " ".join(each.written for each in facts.calls if "search" not in f"{each.name} {each.written}").lower()
    for group in _BUTTONS.findall(page.result.text.lower()):
        named = [
            each
            for each in group[1:-1].split("][")
            if re.search(rf"(?<![\w.]){re.escape(each)}(?![\w-])", request.plain)
        ]
        if len(named) == 1 and len(named[0]) > _LONGEST_CODE and named[0] not in clicked:
            yield "option", named[0], f"Step {page.answered_at} offered {named[0]}, and no call selected it."
    for lacking in _LACKS.finditer(page.result.text.lower()):
        if re.search(rf"(?<!not )(?<!non-)(?<!no )(?<!without )\b{lacking[1]}\b", request.plain):
            yield "feature", lacking[1], f'Step {page.answered_at} says of the choice: "{lacking[0]}".'


def is_named(option: str, request: str) -> bool:
    """A letter or a number is an option only after the word "size"."""
    before = r"(?<![\w-])" if len(option) > _LONGEST_CODE and option.isalpha() else r"\bsize:? "
    return bool(re.search(rf"{before}{re.escape(option)}(?![\w-])", request))
