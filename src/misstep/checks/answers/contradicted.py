"""An answer that says the opposite of the passage that it rests on."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from misstep.checks.answers.misquoted import LONGEST_SOURCE, PERCENTAGE, retrieved_answer, rounds_to
from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.results import Result
from misstep.facts.ending.answer import Answer, lookups_of
from misstep.facts.text.words import phrases, plain, sentences
from misstep.facts.view import Facts

_UP = phrases(r"(?:rose|risen|rises?|increas\w+|gr[eo]wn?|growth|climbed|jumped|up|higher|gain\w*)\b")
_DOWN = phrases(r"(?:fell|fallen|falls?|de(?:creas|clin)\w+|drop\w*|reduc\w+|shr[au]nk|down|lower|cut|los[st])\b")
_AFFIRMS = re.compile(r"\b([a-z]{3,20}) (can|is|are) ([a-z]{3,20})( [a-z]{3,20})?")
_DENIES = {"can": "(?:cannot|can't|may not)", "is": "(?:is not|isn't)", "are": "(?:are not|aren't)"}
_QUALIFIES = phrases(r"(?:no|not|never|cannot|only|if|unless|except|but|once|when|after|until|whether)\b|\w+n't")
_NAMES_NOTHING = frozenset("you they that this there which what who these those she".split())
_BEFORE_A_FIGURE = 30
_MOST_STATEMENTS = 10


@check(
    Kind(
        name="contradicts_its_source",
        pattern="bad_reasoning",
        weight=0.85,
        slug="reverses-what-its-source-says",
        title="Reports the opposite of the passage that it retrieved",
        definition="The answer gives a rise for a fall or a fall for a rise, or affirms in the same words what a "
        "result denies.",
        fix='Add to the system prompt: "Before you state a finding, quote the sentence that it rests on."',
        test="Replay the steps before the answer, and assert that it agrees with its source.",
    )
)
def contradicts_its_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(retrieved_answer)):
        return
    results = [call.result for call in lookups_of(facts) if call.result]
    for sentence, result, source in islice(chain(_reversed(answer, results), _affirmed(answer, results)), 1):
        words = f'Step {result.step} says: "{excerpt(source, limit=200)}"'
        yield Hit(answer.step, excerpt(sentence), words, related=[result.step])


def _reversed(answer: Answer, results: list[Result]) -> Iterator[tuple[str, Result, str]]:
    said = _directions(answer.text)
    sources = [(result, _directions(result.text[:LONGEST_SOURCE])) for result in results if said]
    for figure, (rose, sentence) in said.items():
        theirs = [(result, *own[each]) for result, own in sources for each in own if rounds_to(figure, float(each))]
        if theirs and all(their_rose != rose for _, their_rose, _ in theirs):
            yield sentence, theirs[0][0], theirs[0][2]


def _directions(text: str) -> dict[str, tuple[bool, str]]:
    """For each percentage that the words just before it call a rise or a fall, whether it rose, and its sentence."""
    found = {}
    for sentence in sentences(text) if "%" in text else ():
        for said in PERCENTAGE.finditer(sentence.plain):
            span = sentence.plain, max(0, said.start() - _BEFORE_A_FIGURE), said.start()
            if (rose := bool(_UP.search(*span))) != bool(_DOWN.search(*span)):
                found[said[1]] = rose, sentence.text
    return found


def _affirmed(answer: Answer, results: list[Result]) -> Iterator[tuple[str, Result, str]]:
    """A result denies a thing outright, in the words in which the answer affirms it, and none affirms it."""
    denying = [each for each in results if "not " in each.text or "n't " in each.text]
    flat = (each for each in sentences(answer.text) if not _QUALIFIES.search(each.plain)) if denying else ()
    stated = ((sentence, found) for sentence in flat for found in _AFFIRMS.finditer(sentence.plain))
    for sentence, found in islice(stated, _MOST_STATEMENTS):
        subject, verb, word, thing = found.groups("")
        # "Guests can delete" says little without what they delete.
        said = f"{word}{thing}" if verb == "can" else word
        if subject in _NAMES_NOTHING or not any(f" {said}" in each.text for each in denying):
            continue
        denial = re.compile(rf"(?i)[^.\n\"]{{0,80}}\b{subject} {_DENIES[verb]} {said}(?: \w+)?\.")
        if not any(f"{subject} {verb} {said}" in plain(each.text[:LONGEST_SOURCE]) for each in results):
            sources = ((each, denial.search(each.text[:LONGEST_SOURCE])) for each in denying)
            yield from ((sentence.text, each, source[0].strip()) for each, source in sources if source)
