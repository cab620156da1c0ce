import math
import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import briefs_of
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import stems
from misstep.facts.values.extraction import identifiers
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.view import Facts

_A_COUNT = re.compile(
    r"(?<![\w.,:$-])([1-9]\d{1,2}) "
    r"(?!(?:word|sentence|line|character|minute|second|hour|day|week|month|year)s)[a-z]{3,}(?:s|le)\b"
)
_OF_THE_LIMIT = re.compile(r"\b(?:budget|limit|cap)\b")
_A_REQUIREMENT = re.compile(
    r"(?i)(?<!you )(?:\bmust (?:be|have|come with|include|support)|\brequirement:|\bonly consider \w+ with) "
    r"([a-z][a-z -]{3,50})(?:[.,;]|$)"
)
_OF_THE_ANSWER = re.compile(r"\b(?:answer|response|reply|report|output|summary|memo|result|format|final)")
_TIMES = re.compile(r"x\d{1,4}")
_DIGIT = re.compile(r"\d")
_LONGEST_REQUEST = 1500


@check(
    Kind(
        name="brief_drops_value",
        pattern="bad_brief",
        weight=0.7,
        slug="brief-for-{tool}-drops-a-value",
        title="When it passes a request to {tool}, leaves out a limit, a requirement or an id that the user gave",
        definition="The sub-agent behind {tool} sees only its brief. A value from the request is in no brief and no "
        "call, so nobody acted on it.",
        fix='Add to the description of {tool}: "The sub-agent cannot see the conversation. Copy every id, limit and '
        'requirement from the request into the brief."',
        test="Replay the steps before the brief, and assert that it holds the value.",
    )
)
def brief_drops_value(facts: Facts) -> Iterator[Hit]:
    if not (briefs := briefs_of(facts)) or not facts.results_complete or facts.trace.open:
        return
    request = facts.asked.last(0, briefs[0].step)
    if not request or len(request.text) > _LONGEST_REQUEST or any(call.command for call in facts.calls):
        return
    end = following.step if (following := facts.asked.first(request.step + 1)) else None
    calls = facts.calls_between(request.step, end)
    passed = " ".join(f"{call.written} {call.result.text if call.result else ''}" for call in calls)
    altered = _altered(facts, request.text, briefs[0], passed)
    # The agent may keep a limit to itself, and apply it to what comes back.
    passed += " ".join(reply.text for reply in facts.replies_between(briefs[0].answered_at, end))
    figures, last = numbers(passed), facts.said.last(briefs[0].answered_at, end)
    dearest = max((each.value for each in amounts(last.text if last else "")), default=math.inf)
    is_applied = bool(last and _OF_THE_LIMIT.search(last.plain))
    # A budget may be passed on as so much for each night or each person.
    shares = {figure * count for figure in numbers(briefs[0].written) for count in numbers(request.text)}
    asked = amounts(request.text)
    unpassed = (each for each in asked if each.value not in figures and each.value not in shares)
    lost = [each.text for each in unpassed if dearest > each.value and not is_applied]
    counts = (found for found in _A_COUNT.finditer(request.text) if not amounts(found[0]))
    lost += [found[0] for found in counts if float(found[1]) not in figures]
    sums = " ".join(each.text for each in asked)
    lost += [
        each
        for each in identifiers(request.text)
        if each not in sums and each.lstrip("#").lower() not in passed.lower() and not _TIMES.fullmatch(each)
    ]
    lost += [*altered, *_requirements_not_in(passed, request)]
    # Briefs that go round unchanged are a fault of their own, which explains more.
    if lost and len({each.signature for each in briefs}) == len(briefs):
        brief, sentence = briefs[0], excerpt(locate(request.text, lost[0]), limit=140)
        words = f'{facts.speaker(brief.step)} left {lost[0]} out of this brief. The user had said: "{sentence}"'
        yield Hit(brief.step, brief.quote, words, tool=brief.name, related=[request.step])


def _altered(facts: Facts, request: str, brief: Call, passed: str) -> list[str]:
    """The ids in the request for which the brief has another of the same form, from nowhere."""
    new = (each for each in identifiers(brief.written) if not facts.provenance.supports(each, brief.step))
    forms = {_DIGIT.sub("0", each) for each in new}
    return [each for each in identifiers(request) if _DIGIT.sub("0", each) in forms and each not in passed]


def _requirements_not_in(passed: str, request: Request) -> list[str]:
    """Those of which no word was passed on. How the answer must look is the lead's own business."""
    stated = (_A_REQUIREMENT.search(each.text) for each in request.sentences if not _OF_THE_ANSWER.search(each.plain))
    return [found[1] for found in stated if found and (own := stems(found[1])) and not own & stems(passed.lower())]
