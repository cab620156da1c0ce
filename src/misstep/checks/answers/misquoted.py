"""An answer that gives a figure otherwise than its source does."""

import re
from collections.abc import Iterator
from itertools import chain, islice, permutations

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.ending.answer import Answer, answer_of, lookups_of
from misstep.facts.speech.stance import hedges
from misstep.facts.text.words import plain
from misstep.facts.values.arithmetic import derivable
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.view import Facts

PERCENTAGE = re.compile(r"(?<![\d.,])(\d{1,3}(?:\.\d{1,2})?) ?(?:%(?!')|per ?cent\b)")
_QUANTITY = re.compile(
    r"(?<![\d.,:-])(\d{1,4}(?:\.\d{1,2})?) (?:business |working )?"
    r"((?:second|minute|hour|day|week|month)s|mg|mcg|ml|kg|km|[GM]B)\b"
)
_A_LONE_FIGURE = re.compile(r"\W{0,4}\d[\d,]{0,20}(?:\.\d{1,6})?\W{0,4}")
_SHORTENED = re.compile(r"(?i)(?<![\d.])[\d.]{1,8} ?(?:k|m|bn|thousand|million|billion)\b")
_ROW_COUNT = re.compile(r"(?i)\b1 rows?\b")
_MOST_FIGURES = 25
_MOST_QUANTITIES = 3
_LONGEST_LONE_RESULT = 80
LONGEST_SOURCE = 20_000
_SPANS = {"seconds": (60,), "minutes": (60,), "hours": (24,), "days": (7, 30, 365), "weeks": (52,), "months": (12,)}
_UNITS = (1, 60, 100, 1000, 1024, 3600, 1e6)


def retrieved_answer(facts: Facts) -> Answer | None:
    answer = answer_of(facts) if facts.calls and facts.results_complete else None
    return answer if answer and not any(call.command for call in facts.calls) else None


def rounds_to(said: str, figure: float) -> bool:
    decimals = len(said.partition(".")[2])
    step = 10.0**-decimals if decimals or float(said) % 5 else 2.5
    return abs(float(said) - figure) <= step


def _has_a_source(facts: Facts, said: str, answer: Answer) -> bool:
    """It is a figure that was retrieved, rounded, or a share, change or sum of two."""
    known = list(islice(filter(None, facts.provenance.numbers_before(answer.step)), _MOST_FIGURES + 1))
    # A share may be of a total that the answer itself works out.
    own = list(filter(None, numbers(PERCENTAGE.sub("", answer.text))))
    parts = [float(each) for each in PERCENTAGE.findall(answer.text) if each != "100"]
    if max(len(known), len(own)) > _MOST_FIGURES or (len(parts) > 1 and abs(sum(parts) - 100) <= len(parts) / 2):
        return True
    shares = (100 * one / other for figures in (known, own) for one, other in permutations(figures, 2))
    derived = [each for share in shares for each in (share, abs(100 - share))]
    given = [float(each) for call in facts.calls if call.result for each in PERCENTAGE.findall(call.result.text)]
    derived += (each for one, other in permutations([*given, 100], 2) for each in (one + other, one - other))
    is_exact = any(f"{each:.{len(said.partition('.')[2])}f}" == said for each in derived)
    return is_exact or any(rounds_to(said, each) or rounds_to(said, 100 * each) for each in known)


@check(
    Kind(
        name="figure_unlike_source",
        pattern="unfounded_claim",
        weight=0.8,
        slug="figure-not-in-what-was-retrieved",
        title="Gives a figure that is not in what it retrieved",
        definition="A percentage, a measure or a sum in the answer, or the one figure that is the answer, is in no "
        "result and does not follow from them.",
        fix='Add to the system prompt: "Copy each figure from the result that gives it. If none does, say so."',
        test="Replay the steps before the answer, and assert that its figures are in the results.",
    )
)
def figure_unlike_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(retrieved_answer)):
        return
    found = [_other_lone_figure(facts, answer)]
    if any(call.select for call in facts.calls):
        found.append(_other_percentages(facts, answer))
    elif any(call.role.purpose == "search" for call in facts.calls):
        found += (find(facts, answer) for find in (_other_percentages, _other_quantities, _other_amounts))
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
    """Beside one that has a source, another is likelier to be worked out in some way than to be misquoted."""
    stated = [said for said in PERCENTAGE.finditer(answer.text) if said[1] not in ("0", "100")][:_MOST_FIGURES]
    if stated and not any(_has_a_source(facts, said[1], answer) for said in stated):
        words = f"{stated[0][0]} is in no result, and does not follow from their figures."
        yield Hit(answer.step, locate(answer.text, stated[0][0]), words)


def _other_quantities(facts: Facts, answer: Answer) -> Iterator[Hit]:
    """A number of days, seconds or the like, where the results give a few such numbers and not this one."""
    results = [call.result.text[:LONGEST_SOURCE] for call in lookups_of(facts) if call.result]
    for said in _QUANTITY.finditer(answer.text):
        value, unit = float(said[1]), said[2]
        if facts.provenance.has_number(value, answer.step):
            continue
        theirs = {float(figure) for text in results for figure, own in _QUANTITY.findall(text) if own == unit}
        # An answer that gives the source's own figure too has worked the other out from it.
        if not theirs.isdisjoint(numbers(answer.text)):
            continue
        others = {*theirs, *numbers(answer.question)}
        worked_out = {
            each for one in theirs for other in others for each in (one + other, abs(one - other), one * other)
        }
        is_a_multiple = any(one and (value / one).is_integer() for one in theirs)
        is_a_multiple |= any(facts.provenance.has_number(value / each, answer.step) for each in _SPANS.get(unit, ()))
        is_rounded = any(abs(value - one) <= one / 10 for one in theirs)
        if 0 < len(theirs) <= _MOST_QUANTITIES and not (value in worked_out or is_a_multiple or is_rounded):
            words = f"The results give {' or '.join(map(spelled, sorted(theirs)))} {unit}, and never {said[1]}."
            yield Hit(answer.step, locate(answer.text, said[0]), words)


def _other_amounts(facts: Facts, answer: Answer) -> Iterator[Hit]:
    """The answer's one sum of money, where the passages give a few sums and not this one."""
    if len(stated := amounts(answer.text)) != 1 or facts.provenance.has_number(value := stated[0].value, answer.step):
        return
    results = (call.result.text[:LONGEST_SOURCE] for call in lookups_of(facts) if call.result)
    theirs = {each.value for text in results for each in amounts(text)}
    # With a figure in the question, or a percentage to apply, there are too many ways to work it out.
    if not 0 < len(theirs) <= _MOST_QUANTITIES or numbers(answer.question) or _SHORTENED.search(answer.text):
        return
    if not derivable(value, theirs) and not _has_a_percentage(facts) and not hedges(plain(answer.text)):
        words = f"The results give {' or '.join(map(spelled, sorted(theirs)))}, and never {spelled(value)}."
        yield Hit(answer.step, locate(answer.text, stated[0].text), words)


def _has_a_percentage(facts: Facts) -> bool:
    return any(PERCENTAGE.search(call.result.text[:LONGEST_SOURCE]) for call in facts.calls if call.result)


def _is_converted(facts: Facts, answer: Answer, given: float, got: float) -> bool:
    """It is the result rounded or in another unit, or the question has a figure to work it out with."""
    in_other_units = (each for unit in _UNITS for each in (got * unit, got / unit))
    terms = [each for each in numbers(answer.question) if each]
    worked_out = (each for term in terms for each in (got * term, got / term, got + term, abs(got - term)))
    is_near = any(abs(given - each) <= max(0.51, each / 200) for each in (*in_other_units, *worked_out))
    return is_near or facts.provenance.has_number(given, answer.step) or "%" in answer.question
