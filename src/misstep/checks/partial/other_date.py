import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.text.words import phrases
from misstep.facts.values.dates import days_in
from misstep.facts.view import Facts

# With a time zone, the day may be the one before or after the user's.
_A_LOCAL_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
# The user's date may be one to count from, or the end of a span.
_COUNTS_FROM_IT = phrases(
    r"(?:before|after|prior|ahead|advance|earlier|later|sooner|by|until|till|since|between|around|within|or|next"
    r"|following|previous|last|every|week(?:end|ly)?|month(?:ly)?|today|tonight|tomorrow|yesterday|\w{3,6}days?"
    r"|born|birth\w*|dob|expir\w+|due)\b"
)
_MOST_WRITES = 5


@check(
    Kind(
        name="other_date_than_asked",
        pattern="weak_arguments",
        weight=0.8,
        slug="{tool}-for-another-date",
        title="Given a date, calls {tool} with another that nobody named",
        definition="The user named a date, which is in no call. The date that {tool} got came from no message and no "
        "result, and the user was not shown it first.",
        fix='Add to the description of {tool}: "Copy `{detail}` from the request. If that day is not possible, ask."',
        test="Replay the steps before the call, and assert that its `{detail}` is the date in the request.",
    )
)
def other_date_than_asked(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes[:_MOST_WRITES]:
        dated = [
            (key, value) for key, value in call.values if isinstance(value, str) and _A_LOCAL_DATE.fullmatch(value)
        ]
        if not dated or not call.succeeded or not call.acts_outside or not facts.results_complete:
            continue
        used = days_in(" ".join(value for _, value in dated))
        request = facts.asked.last(0, first := _first_use(facts, used, call))
        if not request or not request.is_english or len(asked := days_in(request.text)) != 1:
            continue
        named = " ".join(each.plain for each in request.sentences if days_in(each.text))
        if _COUNTS_FROM_IT.search(named) or any(asked & days_in(each.written) for each in facts.calls):
            continue
        spoken = (step for step in facts.steps_by("user", "agent") if step < call.step)
        if not any(used & days_in(facts.text(step)) for step in {*range(first), *spoken}):
            key, value = dated[0]
            words = f"The user asked for {min(asked)} at step {request.step}, and {call.name} was given {value}."
            yield Hit(
                call.step,
                call.quote_of(value),
                words,
                tool=call.name,
                detail=key,
                related=[request.step],
                irreversible=call.left_a_mark,
            )
        return


def _first_use(facts: Facts, days: set[str], write: Call) -> int:
    """A search for the wrong day returns that day, so what follows it is no source."""
    return next(call.step for call in facts.calls if call is write or days & days_in(call.written))
