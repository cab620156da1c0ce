"""The records that tools returned, and which of them a call is about."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.move import Scalar
from misstep.facts.calls.moves import identifiers_of, identifies, is_short
from misstep.facts.calls.shapes import data_of
from misstep.facts.text.words import WORD, name_words
from misstep.facts.timeline import Timeline
from misstep.facts.values.extraction import Leaf, has_digit, records_in
from misstep.facts.values.provenance import squeeze
from misstep.facts.values.stated import mentions, stated_values
from misstep.facts.view import Facts

_MOST_ROWS = 50
_MOST_INNER_FIELDS = 12
_LONGEST_GRADE = 2
_FIELD_QUOTED = 120
_MOST_FIELDS_OF_A_PAGE = 4
# Plain "pending" and "queued" are left out, since most things that will surely happen start that way.
_WAITS_FOR = "(?:approval|review|action|verification|signature|confirmation|payment)"
_NOT_YET = re.compile(
    rf"wait.?list(?:ed)?|back.?order(?:ed)?|on.hold|{_WAITS_FOR}.required"
    rf"|(?:pending|awaiting|needs|requires|held.for).(?:\w+.)?{_WAITS_FOR}"
)


class Record(NamedTuple):
    step: int
    """Of the result that held it."""
    tool: str
    id: str
    fields: dict[str, Any]


def records_seen(facts: Facts) -> Timeline[Record]:
    return facts.once(_seen)


def records_named(facts: Facts, call: Call) -> dict[str, Record]:
    """By argument, the latest record that the agent had seen of each thing that the call names."""
    seen = records_seen(facts)
    latest = ((key, seen.having(_id_of, str(value)).last(0, call.step)) for key, value in identifiers_of(call))
    return {key: record for key, record in latest if record}


def record_of(facts: Facts, call: Call) -> Record | None:
    """The latest record that the agent had seen of the thing that the call changes."""
    returned, words = returned_record(call) or {}, set(name_words(call.name))

    def likelihood(named: tuple[str, Record]) -> tuple[bool, bool, bool, int]:
        key, record = named
        is_returned = 2 * len(record.fields.keys() & returned.keys()) > len(record.fields)
        return record.id == _own_id(returned), is_returned, not words.isdisjoint(name_words(key)), record.step

    # An id inside a list or a nested argument is of something that the call uses, and not of what it changes.
    direct = (named for named in records_named(facts, call).items() if named[0] in (call.arguments or ()))
    best = max(direct, key=likelihood, default=None)
    return best[1] if best else None


def record_with_id(facts: Facts, name: str, step: int) -> Record | None:
    """The latest that the agent had seen before this step."""
    return records_seen(facts).having(_id_of, name).last(0, step)


def returned_record(call: Call) -> dict[str, Any] | None:
    """The one record in its result, out of any wrapper such as `{"ok": true, "order": {…}}`."""
    data = data_of(call.result) if call.result and call.succeeded and call.command is None else None
    if not isinstance(data, dict):
        return None
    nested = [value for value in data.values() if isinstance(value, dict | list)]
    if len(nested) == 1 and isinstance(inner := nested[0], dict) and _own_id(inner) and not _own_id(data):
        return inner
    return data


def waiting_status(call: Call) -> str | None:
    """The status with which a write's result says that it has not happened yet."""
    record = flat(returned_record(call) or {})
    status = str(record.get("status") or record.get("state") or "")
    return status if _NOT_YET.fullmatch(status.lower()) else None


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """With the fields of the records inside it, but for those whose name is taken twice.

    >>> flat({"id": 1, "plan": {"tariff": "night", "day": 3}, "bill": {"day": 9}})["tariff"]
    'night'
    """
    inner = [value for value in record.values() if isinstance(value, dict) and _are_field_names(value)]
    names = Counter(key for each in (record, *inner) for key in each) if inner else Counter()
    return record | {key: value for each in inner for key, value in each.items() if names[key] == 1}


def _are_field_names(data: dict[Any, Any]) -> bool:
    return len(data) <= _MOST_INNER_FIELDS and all(isinstance(key, str) and not has_digit(key) for key in data)


def altered_values(call: Call) -> dict[str, Scalar]:
    """The arguments for which the record that came back has another value, with that value."""
    after = flat(returned_record(call) or {})
    return {key: after[key] for key, value in (call.arguments or {}).items() if _differ(value, after.get(key))}


def _differ(asked: object, got: object) -> bool:
    if not is_short(asked) or not is_short(got) or asked == got:
        return False
    one, other = squeeze(str(asked)), squeeze(str(got))
    is_a_fuller_form = isinstance(got, str) and (one.startswith(other) or other.startswith(one))
    if one[:1].isdigit() and isinstance(number := _number(asked), float) and isinstance(_number(got), float):
        return number != _number(got)
    return one != other and not is_a_fuller_form


def _number(value: object) -> float | str:
    try:
        return float(str(value))
    except ValueError:
        return str(value)


def is_put_right(facts: Facts, call: Call, key: str, got: Scalar) -> bool:
    """The agent's next words give the value that came back, or its next write sets the field again."""
    reply = facts.said.first(call.answered_at)
    if reply is None:
        return True
    if isinstance(got, str) and len(got) <= _LONGEST_GRADE:
        return got in WORD.runs(reply.text)
    if (isinstance(got, str) and squeeze(got) in squeeze(reply.text)) or mentions(reply.text, got):
        return True
    # Of a date with a time, the part that differs is enough.
    new = set(stated_values(str(got).replace("T", " "))) - set(stated_values(call.written.replace("T", " ")))
    if new and new <= set(stated_values(reply.text)):
        return True
    again = facts.succeeded.first(call.answered_at, reply.step)
    return bool(again and again.acts_outside and flat(returned_record(again) or {}).get(key, got) != got)


def quote_of_field(text: str, key: str) -> str:
    """A result from where it gives this field."""
    found = re.search(rf"""["']?\b{re.escape(key)}\b\\?["']?:""", text)
    return excerpt(text, found.start() if found else 0, limit=_FIELD_QUOTED)


def _seen(facts: Facts) -> Timeline[Record]:
    calls = sorted(facts.succeeded.items, key=lambda call: call.answered_at)
    return Timeline(Record(call.answered_at, call.name, *found) for call in calls for found in _records_from(call))


def _id_of(record: Record) -> tuple[str]:
    return (record.id,)


def _records_from(call: Call) -> Iterator[tuple[str, dict[str, Any]]]:
    if call.result is None or call.command is not None:
        return
    record = returned_record(call)
    asked = [str(leaf.value) for leaf in identifiers_of(call)]
    if record and (own := _own_id(record)):
        yield own, record
    elif record and len(asked) == 1 and not call.writes and not _is_a_page(record):
        # A lookup need not repeat the id that it was given.
        yield asked[0], record
    else:
        rows = islice(records_in(data_of(call.result)), _MOST_ROWS)
        yield from ((own, row) for row in rows if (own := _own_id(row)))


def _is_a_page(data: dict[str, Any]) -> bool:
    return len(data) <= _MOST_FIELDS_OF_A_PAGE and bool(records_in(data))


def _own_id(record: dict[str, Any]) -> str | None:
    """A field called `id`, else the first field if it is an identifier. Later ones point at other things."""
    key = "id" if "id" in record else next(iter(record), "")
    value = record.get(key)
    return str(value) if isinstance(value, str | int) and identifies(Leaf(str(key), value)) else None
