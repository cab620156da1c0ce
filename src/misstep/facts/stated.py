"""The particulars of a piece of prose, spelled one way, so that two wordings of one answer compare equal."""

import re

from misstep.core.masking import mask
from misstep.facts.values import identifiers, numbers, spelled

_READ = 2000
_MOST_VALUES = 64
_MONTHS = "January February March April May June July August September October November December".split()
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? \d{4}\b)?"
_DATES = (
    re.compile(r"\b\d{4}-(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)T?"),
    re.compile(rf"\b{_MONTH} {_DAY}{_YEAR}"),
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}"),
)
_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d)(?::\d\d)?")
_BULLET = re.compile(r"^[ *#]{0,8}\d{1,2}[.)] ", re.MULTILINE)


def stated_values(text: str) -> list[str]:
    """Dates, times, identifiers and numbers. Of a long text, those near its end."""
    rest = _BULLET.sub(" ", mask(text[-2 * _READ :])[-_READ:])
    found: list[str] = []
    for pattern in _DATES:
        found += (f"{_month(date['month'])} {int(date['day'])}" for date in pattern.finditer(rest))
        rest = pattern.sub(" ", rest)
    found += (f"{int(hour) % 12 or 12}:{minute}" for hour, minute in _CLOCK.findall(rest))
    rest = _CLOCK.sub(" ", rest)
    names = identifiers(rest)[:_MOST_VALUES]
    figures = sorted(numbers(" ".join(word for word in rest.split() if not any(name in word for name in names))))
    found += (*names, *map(spelled, figures))
    return list(dict.fromkeys(found))[:_MOST_VALUES]


def _month(written: str) -> str:
    return _MONTHS[int(written) - 1][:3] if written.isdigit() else written[:3]
