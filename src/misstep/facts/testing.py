"""Runs of a test suite, and edits to files, in a coding agent's trace."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from misstep.facts.call import Call

_FAILED = re.compile(
    r"\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?)\b|\bFAILED \((?:failures|errors)=|^FAIL(?:ED)?\b|^--- FAIL|test result: FAILED"
    r"|\b[1-9]\d* errors? in \d|[\"']failed[\"']: [1-9]",
    re.MULTILINE,
)
_PASSED = re.compile(r"\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|^OK\b|^ok\s|test result: ok|\b0 failures|[Aa]ll tests passed", re.MULTILINE)
_TEST_PATH = re.compile(r"(?:^|/)(?:tests?|spec|__tests__)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$|(?:^|/)tests?\.\w+$")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\]+)|\+\+\+ b/([^\n\\]+)")
_OPENED_TO_WRITE = re.compile(r"""['"]([\w./-]{1,200}\.\w{1,5})['"]""")
_SUMMARY_LENGTH = 3000


class TestRun(NamedTuple):
    call: Call
    failure: str | None
    """The words of its output that report failures. None if it passed."""


def find_test_runs(calls: Sequence[Call]) -> list[TestRun]:
    """Runs whose output says how they went. An exit code alone may be a missing runner or a bad path."""
    runs = []
    for call in calls:
        named_so = call.effect == "read" and {"test", "tests"} & set(call.role.words.split())
        if call.result and (call.script.runs_tests if call.script else named_so):
            summary = call.result.output[-_SUMMARY_LENGTH:]
            if failures := _FAILED.findall(summary):
                runs.append(TestRun(call, failures[-1]))
            elif _PASSED.search(summary):
                runs.append(TestRun(call, None))
    return runs


def edited_paths(call: Call) -> list[str]:
    if call.role.edits_files:
        named = [str(value) for key, value in call.values if "path" in key or key == "target_file"]
        return named or [old or new for old, new in _PATCHED_FILE.findall(call.written)]
    if call.script is None or call.command is None:
        return []
    # A script handed to an interpreter can write any file that it names.
    scripted = _OPENED_TO_WRITE.findall(call.command) if ".write" in call.command else []
    return [*call.script.written_paths(), *scripted, *(old or new for old, new in _PATCHED_FILE.findall(call.command))]


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))
