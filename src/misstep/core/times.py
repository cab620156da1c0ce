"""Moments in time, kept as ISO 8601 in UTC so that they sort as text."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

# No agent ran before 1973 or after 5138, so a larger number is in a finer unit.
_LARGEST_IN_SECONDS = 1e11
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# The years 2000 to 2099. Other numbers are more likely to be seconds into a call.
_SERIAL_DAYS = (36_526, 73_051)
_LONGEST_SPELLING = 100
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+(?:[eE]\+?\d+)?")
_COMPACT = re.compile(r"20\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(?:\d{4}|\d\d)(?![\d:])")
# CST, IST and BST each name several zones. The first is read as Chicago's, and the others are not read.
_ZONES_BY_HOURS_AHEAD = {
    -8: "PST", -7: "PDT MST", -6: "MDT CST", -5: "CDT EST", -4: "EDT", 0: "UTC GMT Z WET", 1: "CET WEST",
    2: "CEST EET", 3: "EEST", 9: "JST KST", 10: "AEST", 11: "AEDT",
}  # fmt: skip
_ZONE_HOURS = {name: hours for hours, names in _ZONES_BY_HOURS_AHEAD.items() for name in names.split()}
_REWRITES = (
    (re.compile(r"\s*[(\[][^()\[\]]*[)\]]$"), ""),
    # dateutil reads GMT+1 as POSIX does, an hour behind, but JavaScript and people mean an hour ahead.
    (re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<= [+-]\d{4}) [A-Z]{3,4}$"), ""),
    (re.compile(r"(?<=[a-z]/\d{4}):"), " "),
    (re.compile(r"(?<=\d)[年月]\s*"), "-"),
    (re.compile(r"(?<=\d)日|\s+"), " "),
)


@lru_cache(4096)
def week_of(day: str) -> str:
    year, week, _ = date.fromisoformat(day).isocalendar()
    return f"{year}-W{week:02}"


def stamp(moment: datetime) -> str:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_stamp(value: object, *, day_first: bool | None = None, serial: bool = False) -> str | None:
    """Read a date in any common spelling, or an epoch number in any unit. A time with no zone is taken as UTC.

    A date such as 01/02/2026 is read only if `day_first` says how, and a spreadsheet's day number only with `serial`.

    >>> read_stamp("13 Jan 2026, 2:30 pm"), read_stamp("01/02/2026"), read_stamp("14:30")
    ('2026-01-13T14:30:00.000Z', None, None)
    """
    moment = None
    with suppress(ValueError, ArithmeticError, OSError):
        if isinstance(value, str) and len(value) <= _LONGEST_SPELLING:
            moment = _from_text(value.strip(), day_first, serial)
        elif isinstance(value, int | float):
            moment = _from_number(value, serial)
        return stamp(moment) if moment else None
    return None


def day_orders(value: object) -> set[bool]:
    """The values of `day_first` that give different dates: both for 01/02/2026, one for 13/02/2026, else none."""
    found = _YEAR_LAST.search(value[:_LONGEST_SPELLING]) if isinstance(value, str) else None
    if not found or int(found[1]) == int(found[3]):
        return set()
    return {day_first for day_first, month in ((True, found[3]), (False, found[1])) if int(month) <= 12}


def _from_number(number: float, serial: bool) -> datetime | None:
    if serial and _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if not 1e8 < number < 1e20:
        return None
    while number > _LARGEST_IN_SECONDS:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _from_text(text: str, day_first: bool | None, serial: bool) -> datetime | None:
    if _COMPACT.fullmatch(text):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")), serial)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    orders = day_orders(text)
    if not re.search(r"\d", text) or (len(orders) > 1 and day_first is None):
        return None
    return _from_spelling(text, bool(day_first) if len(orders) > 1 else True in orders)


@lru_cache(4096)
def _from_spelling(text: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    # dateutil fills what is missing from a default, so only a whole date reads alike under two of them.
    one, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone_offset)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    return one if one == other else None


def _zone_offset(name: str | None, offset: int | None) -> int:
    if offset is None and name and name not in _ZONE_HOURS:
        raise ValueError(f"unknown time zone {name}")
    return _ZONE_HOURS.get(name or "UTC", 0) * 3600 if offset is None else offset


def retry_after(header: str) -> float | None:
    """The seconds that a Retry-After header asks for."""
    from email.utils import parsedate_to_datetime

    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        return float(header)
    try:
        when = parsedate_to_datetime(header)
    except ValueError:
        return None
    return max((when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
