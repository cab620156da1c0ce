"""The particulars of a piece of prose, spelled one way, so that two wordings of one answer compare equal."""

import re

from misstep.facts.values.extraction import has_digit, identifiers, numbers, spelled, words_with_particulars

_READ = 2000
_MOST_VALUES = 64
_MONTHS = "January February March April May June July August September October November December".split()
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in _MONTHS)})\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? \d{4}\b)?"
# Each pattern opens with a character and only then looks behind it, since a search skips quickly to a character.
_FIRST_DIGIT = r"\d(?<!\w.)"
_FIRST_MONTH = "|".join(rf"{name[:3]}(?<!\w...)(?:{name[3:]})?" for name in _MONTHS)
_DATES = (
    re.compile(rf"{_FIRST_DIGIT}\d{{3}}-(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)T?"),
    re.compile(rf"(?P<month>{_FIRST_MONTH})\b\.? (?P<day>\d{{1,2}}){_ORDINAL}{_YEAR}"),
    re.compile(rf"(?P<day>{_FIRST_DIGIT}\d?){_ORDINAL} (?:of )?{_MONTH}{_YEAR}"),
)
_CLOCK = re.compile(r"(\d(?<![\d:].)\d?):(\d\d)(?::\d\d)?")
_BULLET = re.compile(r"\n[ *#]{0,8}\d{1,2}[.)] ")


def stated_values(text: str) -> list[str]:
    """Dates, times, identifiers and numbers. Of a long text, those near its end."""
    text = text[-2 * _READ :]
    if "@" not in text and not has_digit(text):
        return []
    found: list[str] = []

    def take_date(date: re.Match[str]) -> str:
        found.append(f"{_month(date['month'])} {int(date['day'])}")
        return " "

    def take_time(time: re.Match[str]) -> str:
        found.append(f"{int(time[1]) % 12 or 12}:{time[2]}")
        return " "

    rest = _BULLET.sub("\n", f"\n{text[-_READ:]}")
    for pattern in _DATES:
        rest = pattern.sub(take_date, rest)
    words = words_with_particulars(_CLOCK.sub(take_time, rest))
    names = identifiers(" ".join(words))[:_MOST_VALUES]
    figures = numbers(" ".join([word for word in words if not any(map(word.__contains__, names))]))
    found += (*names, *map(spelled, sorted(figures)))
    return list(dict.fromkeys(found))[:_MOST_VALUES]


def _month(written: str) -> str:
    return _MONTHS[int(written) - 1][:3] if written.isdigit() else written[:3]
