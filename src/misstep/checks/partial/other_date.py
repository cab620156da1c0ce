import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.calls.records import returned_record
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import phrases
from misstep.facts.values.dates import days_in
from misstep.facts.values.extraction import Leaf, leaves
from misstep.facts.view import Facts

# With a time zone, the day may be the one before or after the user's.
_A_LOCAL_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_A_WEEKDAY = re.compile(rf"\b(?:on|next|this|coming) ({'|'.join(_WEEKDAYS).lower()})\b(?!'s)")
# The user's date may be one to count from, or the end of a span.
_COUNTS_FROM_IT = phrases(
    r"(?:before|after|prior|ahead|advance|earlier|later|sooner|by|until|till|since|between|around|within|or|following"
    r"|previous|last|every|week(?:end|ly)?|month(?:ly)?|today|tonight|tomorrow|yesterday|next day|born|birth\w*|dob"
    r"|expir\w+|due|move|reschedule|push|shift)\b(?! (?:lunch|noon|work|\d\d?(?::\d\d| ?[ap]m)))"
)
_MOST_WRITES = 5


@check(
    Kind(
        name="other_date_than_asked",
        pattern="weak_arguments",
        weight=0.8,
        slug="{tool}-for-another-date",
        title="Given a day, calls {tool} with another that nobody named",
        definition="The user named a date or a day of the week, which is in no call. The date that {tool} got came "
        "from no message and no result, and the user was not shown it first.",
        fix='Add to the description of {tool}: "`{detail}` must be the day in the request. If that is not possible, '
        "ask.\" Put today's date and day of the week in the system prompt.",
        test="Replay the steps before the call, and assert that its `{detail}` is the day in the request.",
    )
)
def other_date_than_asked(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes[:_MOST_WRITES]:
        if not call.succeeded or not call.acts_outside or not facts.results_complete:
            continue
        # An offer that is booked by its id has the date that it was searched for.
        fields = [*call.values, *(each for each in leaves(returned_record(call)) if _was_searched(facts, each, call))]
        dated = [(key, str(value)) for key, value in fields if _A_LOCAL_DATE.fullmatch(str(value))]
        if not dated:
            continue
        used = days_in(" ".join(value for _, value in dated))
        request = facts.asked.last(0, first := _first_use(facts, used, call))
        if not request or not request.is_english or not (asked := _day_in_no_call(facts, request)):
            continue
        spoken = (step for step in facts.steps_by("user", "agent") if step < call.step)
        if not any(used & days_in(facts.text(step)) for step in {*range(first), *spoken}):
            key, value = dated[0]
            given = f"{value}, a {_weekday(value)}" if asked in _WEEKDAYS else value
            yield Hit(
                call.step,
                call.quote_of(value),
                f"The user asked for {asked} at step {request.step}, and this is for {given}.",
                tool=call.name,
                detail=key,
                related=[request.step],
                irreversible=call.left_a_mark,
            )
        return


def _was_searched(facts: Facts, field: Leaf, write: Call) -> bool:
    is_a_date = isinstance(field.value, str) and _A_LOCAL_DATE.fullmatch(field.value)
    return bool(is_a_date) and any(field in call.values for call in facts.called.latest(_MOST_WRITES, 0, write.step))


def _first_use(facts: Facts, days: set[str], write: Call) -> int:
    """A search for the wrong day returns that day, so what follows it is no source."""
    return next(call.step for call in facts.calls if call is write or days & days_in(call.written))


def _day_in_no_call(facts: Facts, request: Request) -> str | None:
    """The request's one date, else its one day of the week."""
    asked = days_in(request.text) or {each.title() for each in _A_WEEKDAY.findall(request.plain)}
    naming = (each.plain for each in request.sentences if days_in(each.text) or _A_WEEKDAY.search(each.plain))
    if len(asked) != 1 or _COUNTS_FROM_IT.search(" ".join(naming)):
        return None
    written = " ".join(call.written for call in facts.calls)
    passed = {*days_in(written), *map(_weekday, _A_LOCAL_DATE.findall(written))}
    return None if asked & passed else min(asked)


def _weekday(text: str) -> str:
    with suppress(ValueError):
        return _WEEKDAYS[date.fromisoformat(text[:10]).weekday()]
    return "day that does not exist"
