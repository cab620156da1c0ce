"""A replay's results as JUnit XML."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from misstep.cases.case import CaseResult
from misstep.cases.views import why_it_failed
from misstep.core.text import printable


def junit(results: Sequence[CaseResult]) -> str:
    """A suite for each mode. A flaky case is a failure."""
    root = Element("testsuites", _counts(results), name="misstep")
    for mode in dict.fromkeys(each.mode for each in results):
        own = [each for each in results if each.mode == mode]
        suite = SubElement(root, "testsuite", _counts(own), name=_safe(mode))
        for each in own:
            test = SubElement(suite, "testcase", classname=_safe(mode), name=_safe(each.case))
            if each.result != "pass":
                message = f"{each.result}: {each.passed} of {each.of} passed"
                problem = SubElement(
                    test, "error" if each.result == "error" else "failure", message=message, type=each.result
                )
                problem.text = _safe("\n".join(why_it_failed(each)))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _counts(results: Sequence[CaseResult]) -> dict[str, str]:
    failures, errors = (sum(each.result in kinds for each in results) for kinds in (("fail", "flaky"), ("error",)))
    return {"tests": str(len(results)), "failures": str(failures), "errors": str(errors)}


def _safe(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
