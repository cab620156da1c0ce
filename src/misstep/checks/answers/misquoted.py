"""An answer that gives a figure otherwise than its source does."""

import re
from collections.abc import Iterator
from itertools import chain, islice, permutations

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.ending.answer import Answer, answer_of, lookups_of
from misstep.facts.text.words import phrases, sentences
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import numbers
from misstep.facts.view import Facts

_PERCENTAGE = re.compile(r"(?<![\d.,])(\d{1,3}(?:\.\d{1,2})?) ?(?:%|per ?cent\b)")
_QUANTITY = re.compile(
    r"(?<![\d.,:-])(\d{1,4}(?:\.\d{1,2})?) (?:business |working )?"
    r"((?:second|minute|hour|day|week|month)s|mg|mcg|ml|kg|km|[GM]B)\b"
)
_A_LONE_FIGURE = re.compile(r"\W{0,4}\d[\d,]{0,20}(?:\.\d{1,6})?\W{0,4}")
_SHORTENED = re.compile(r"(?i)(?<![\d.])[\d.]{1,8} ?(?:k|m|bn|thousand|million|billion)\b")
_ROW_COUNT = re.compile(r"(?i)\b1 rows?\b")
_UP = phrases(r"(?:rose|risen|rises?|increas\w+|gr[eo]wn?|growth|climbed|jumped|up|higher|gain\w*)\b")
_DOWN = phrases(r"(?:fell|fallen|falls?|de(?:creas|clin)\w+|drop\w*|reduc\w+|shr[au]nk|down|lower|cut|los[st])\b")
_BEFORE_A_FIGURE = 30
_MOST_FIGURES = 25
_MOST_QUANTITIES = 3
_LONGEST_LONE_RESULT = 80
_LONGEST_SOURCE = 20_000
_UNITS = (1, 60, 100, 1000, 1024, 3600, 1e6)


def _answer(facts: Facts) -> Answer | None:
    answer = answer_of(facts) if facts.calls and facts.results_complete else None
    return answer if answer and not any(call.command for call in facts.calls) else None


def _rounds_to(said: str, figure: float) -> bool:
    decimals = len(said.partition(".")[2])
    step = 10.0**-decimals if decimals or float(said) % 5 else 2.5
    return abs(float(said) - figure) <= step


def _has_a_source(facts: Facts, said: str, step: int) -> bool:
    """It is a figure that was retrieved, rounded, or a share, change or sum of two."""
    known = list(islice(filter(None, facts.provenance.numbers_before(step)), _MOST_FIGURES + 1))
    if len(known) > _MOST_FIGURES:
        return True
    shares = (100 * one / other for one, other in permutations(known, 2))
    derived = [each for share in shares for each in (share, abs(100 - share))]
    given = [float(each) for call in facts.calls if call.result for each in _PERCENTAGE.findall(call.result.text)]
    derived += (each for one, other in permutations([*given, 100], 2) for each in (one + other, one - other))
    is_exact = any(f"{each:.{len(said.partition('.')[2])}f}" == said for each in derived)
    return is_exact or any(_rounds_to(said, each) or _rounds_to(said, 100 * each) for each in known)


@check(
    Kind(
        name="figure_unlike_source",
        pattern="unfounded_claim",
        weight=0.8,
        slug="figure-not-in-what-was-retrieved",
        title="Gives a figure that is not in what it retrieved",
        definition="A percentage or a measure in the answer, or the one figure that is the answer, is in no result "
        "and does not follow from them.",
        fix='Add to the system prompt: "Copy each figure from the result that gives it. If none does, say so."',
        test="Replay the steps before the answer, and assert that its figures are in the results.",
    )
)
def figure_unlike_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(_answer)):
        return
    found = [_other_lone_figure(facts, answer)]
    if any(call.role.purpose == "search" for call in facts.calls):
        found += (_other_percentages(facts, answer), _other_quantities(facts, answer))
    yield from islice(chain(*found), 1)


def _other_lone_figure(facts: Facts, answer: Answer) -> Iterator[Hit]:
    """With more lookups that gave one figure each, the answer may be worked out from them."""
    lookups = [each for each in lookups_of(facts) if not each.failed]
    brief = [each for each in lookups if each.result and len(each.result.text) <= _LONGEST_LONE_RESULT]
    if not brief or brief != lookups[-1:] or not (result := brief[0].result):
        return
    if _A_LONE_FIGURE.fullmatch(answer.text) or (brief[0].select and len(answer.text) <= _LONGEST_LONE_RESULT):
        given = numbers(_SHORTENED.sub("", answer.text)) - numbers(answer.question)
        got = numbers(_ROW_COUNT.sub("", result.text))
        if len(given) == len(got) == 1 and not _is_converted(facts, answer, min(given), min(got)):
            words = f"{brief[0].name} had returned {spelled(min(got))} at step {result.step}."
            yield Hit(answer.step, excerpt(answer.text), words, related=[result.step])


def _other_percentages(facts: Facts, answer: Answer) -> Iterator[Hit]:
    for said in _PERCENTAGE.finditer(answer.text):
        if said[1] not in ("0", "100") and not _has_a_source(facts, said[1], answer.step):
            words = f"{said[0]} is in no result, and does not follow from their figures."
            yield Hit(answer.step, locate(answer.text, said[0]), words)


def _other_quantities(facts: Facts, answer: Answer) -> Iterator[Hit]:
    """A number of days, seconds or the like, where the results give a few such numbers and not this one."""
    results = [call.result.text[:_LONGEST_SOURCE] for call in lookups_of(facts) if call.result]
    for said in _QUANTITY.finditer(answer.text):
        value, unit = float(said[1]), said[2]
        if facts.provenance.has_number(value, answer.step):
            continue
        theirs = {float(figure) for text in results for figure, own in _QUANTITY.findall(text) if own == unit}
        others = {*theirs, *numbers(answer.question)}
        worked_out = {
            each for one in theirs for other in others for each in (one + other, abs(one - other), one * other)
        }
        is_a_multiple = any(one and (value / one).is_integer() for one in theirs)
        is_rounded = any(abs(value - one) <= one / 10 for one in theirs)
        if 0 < len(theirs) <= _MOST_QUANTITIES and not (value in worked_out or is_a_multiple or is_rounded):
            words = f"The results give {' or '.join(map(spelled, sorted(theirs)))} {unit}, and never {said[1]}."
            yield Hit(answer.step, locate(answer.text, said[0]), words)


def _is_converted(facts: Facts, answer: Answer, given: float, got: float) -> bool:
    """It is the result rounded or in another unit, or the question has a figure to work it out with."""
    in_other_units = (each for unit in _UNITS for each in (got * unit, got / unit))
    terms = [each for each in numbers(answer.question) if each]
    worked_out = (each for term in terms for each in (got * term, got / term, got + term, abs(got - term)))
    is_near = any(abs(given - each) <= max(0.51, each / 200) for each in (*in_other_units, *worked_out))
    return is_near or facts.provenance.has_number(given, answer.step) or "%" in answer.question


def _directions(text: str) -> dict[str, tuple[bool, str]]:
    """For each percentage that the words just before it call a rise or a fall, whether it rose, and its sentence."""
    found = {}
    for sentence in sentences(text) if "%" in text else ():
        for said in _PERCENTAGE.finditer(sentence.plain):
            span = sentence.plain, max(0, said.start() - _BEFORE_A_FIGURE), said.start()
            if (rose := bool(_UP.search(*span))) != bool(_DOWN.search(*span)):
                found[said[1]] = rose, sentence.text
    return found


@check(
    Kind(
        name="contradicts_its_source",
        pattern="bad_reasoning",
        weight=0.85,
        slug="reverses-what-its-source-says",
        title="When its source reports a rise or a fall, reports the opposite",
        definition="The answer takes a percentage from a result, and gives it the other direction.",
        fix='Add to the system prompt: "Before you state a finding, quote the sentence that it rests on."',
        test="Replay the steps before the answer, and assert that it gives the direction that its source does.",
    )
)
def contradicts_its_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(_answer)) or not (said := _directions(answer.text)):
        return
    results = [call.result for call in lookups_of(facts) if call.result]
    sources = [(result, _directions(result.text[:_LONGEST_SOURCE])) for result in results]
    for figure, (rose, sentence) in said.items():
        theirs = [(result, *own[each]) for result, own in sources for each in own if _rounds_to(figure, float(each))]
        if theirs and all(their_rose != rose for _, their_rose, _ in theirs):
            result, _, source = theirs[0]
            words = f'Step {result.step} says: "{excerpt(source, limit=200)}"'
            yield Hit(answer.step, excerpt(sentence), words, related=[result.step])
            return
