"""Helpers for testing a format against its fixtures and the public samples."""

import csv

import msgspec

from misstep import convert
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.scanning.examining import assess


def read_all(source):
    """The traces, and the problems as text."""
    problems = []
    return list(convert(source, on_problem=problems.append)), [str(problem) for problem in problems]


def outline(trace):
    return [(m.role, m.content, *(c.function.name for c in m.tool_calls)) for m in trace.messages]


def calls_of(trace):
    """Each call as its name, its arguments and whether it failed."""
    return [(call.name, call.arguments, call.failed) for call in Facts(trace, Settings()).calls]


def causes_of(trace):
    return [diagnosis.kind for diagnosis in assess(trace, Settings()).diagnoses]


def findings_of(trace):
    return [(finding.kind, finding.tool, finding.recovered) for finding in assess(trace, Settings()).findings]


def reads_back_unchanged(traces):
    return list(convert(msgspec.to_builtins(traces))) == traces


def expected_rows(shared):
    with (shared / "formats" / "expected.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
