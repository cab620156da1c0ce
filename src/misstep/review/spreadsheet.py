"""Text that must come back from a spreadsheet as it went in."""

import re

from misstep.core.trace import digest

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,9}")
_LONGEST_VALUE = 30
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}+"
_READ_AS_A_VALUE = re.compile(
    rf"(?i)true|false|#?n/?a|nan|null|none|inf|[\d(.$](?:[\d\s.,:/+%$()etz-]|[ap]m|{_MONTH})*|{_MONTH}[\d\s.,/-]*"
)


def without_formula(cell: str) -> str:
    """
    >>> without_formula("=HYPERLINK(1)"), without_formula("a=b")
    ("'=HYPERLINK(1)", 'a=b')
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def survives(trace_id: str) -> bool:
    """A spreadsheet would turn 007 into 7, 3-1 into a date and a long number into 1.2E+17.

    >>> [survives(each) for each in ("run-7", "42", "007", "3-1", "1e5", "SEPT2")]
    [True, True, False, False, False, False]
    """
    is_plain = trace_id.isascii() and trace_id.isprintable() and trace_id == trace_id.strip(" '")
    is_value = _READ_AS_A_VALUE.fullmatch(trace_id[:_LONGEST_VALUE]) and not _WHOLE_NUMBER.fullmatch(trace_id)
    return is_plain and not _FORMULA.match(trace_id) and not is_value


def reference_to(trace_id: str) -> str:
    """Stands in for an id that would not survive, or that is masked."""
    return f"ref-{digest(trace_id)[:16]}"
