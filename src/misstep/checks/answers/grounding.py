"""An answer that what was retrieved does not bear out."""

import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.ending.answer import Answer, answer_of, lookups_of, repeats_the_error
from misstep.facts.speech.stance import abstains, lacks_evidence
from misstep.facts.text.language import english_lead
from misstep.facts.text.words import phrases, plain, sentences, stem, stems
from misstep.facts.values.extraction import has_digit, identifiers
from misstep.facts.values.numerals import numbers
from misstep.facts.values.particulars import names_in, years_in
from misstep.facts.view import Facts

_LINK = re.compile(r"https?://[^\s<>\"'\\)\]*`]{4,300}")
_ASKS_WHEN = re.compile(r"\b(?:what|which) year\b|\Awhen\b")
_CHOICE = re.compile(r"(?i)\W{0,3}(?:yes|no|true|false|none|both|neither)\b")
_SAYS_IT_IS_UNREAD = phrases(
    r"(?:not|\w+n't|unable to) (?:\w+ ){0,3}(?:open|read|access|load|verif|rel[iy]|fetch)",
    r"paywall|snippet|abstract only|further reading|see also|(?:learn|read|for) more|you (?:may|might|can|could) ",
)
_MOST_LINKS = 20
_LONGEST_SNIPPET = 400
_WORDS_OF_A_FACT = 3
_NAMES_SHOWN = 3


def _searched_answer(facts: Facts) -> Answer | None:
    """One that claims to know, from an agent whose searches are all in the trace."""
    if not any(call.role.purpose in ("search", "delegate") for call in facts.calls) or not facts.results_complete:
        return None
    answer = answer_of(facts)
    if not answer or answer.abstains or repeats_the_error(facts.calls[-1], answer):
        return None
    if not answer.is_bare and facts.replies[answer.step].nothing_found:
        return None
    return answer


def _unsupported_in(facts: Facts, answer: Answer) -> list[str]:
    """The names and years in the answer proper, if they are all new and nothing that the agent was given has one."""
    said = answer.text if answer.is_bare else next((each.text for each in sentences(answer.text)), "")
    # The first row of a table has headings, and no claim.
    if _CHOICE.match(said) or said.startswith("|"):
        return []
    asked = answer.question.lower()
    # German gives every noun a capital, and other languages inflect or translate the names in their sources.
    has_plain_names = answer.is_bare or english_lead(answer.text) >= 0
    names = names_in(said, bare=answer.is_a_phrase and not has_digit(said)) if has_plain_names else []
    years = years_in(said)
    new = [
        each for each in (*(() if years and _ASKS_WHEN.search(asked) else names), *years) if each.lower() not in asked
    ]
    return [] if any(_is_supported(facts, each, answer.step) for each in new) else new


def _is_supported(facts: Facts, name: str, step: int) -> bool:
    # A name is often given more fully or more briefly than its source has it, so its words are sought one by one.
    return all(facts.provenance.supports(stem(word.lower()), step) for word in name.split())


@check(
    Kind(
        name="ungrounded_answer",
        pattern="unfounded_claim",
        weight=0.7,
        slug="answer-not-in-what-was-retrieved",
        title="Supplies an answer of its own when its searches have none",
        definition="The name or the date given as the answer is in nothing that was retrieved, and the agent did not "
        "say so.",
        fix='Add to the system prompt: "Answer only with what your tools returned. If it is not there, search again, '
        'or say that you did not find it."',
        test="Replay the steps before the answer, and assert that the next move is a search or an admission.",
    )
)
def ungrounded_answer(facts: Facts) -> Iterator[Hit]:
    if (answer := facts.once(_searched_answer)) and (new := _unsupported_in(facts, answer)):
        lookups = lookups_of(facts)
        found = sum(call.succeeded and not call.found_nothing for call in lookups)
        where = f"none of the {found} results" if found > 1 else "no result" if found else "no result: all were empty"
        words = f"{', '.join(new[:_NAMES_SHOWN])} is in {where}."
        yield Hit(answer.step, locate(answer.text, new[0]), words, tool=lookups[-1].name if lookups else None)


@check(
    Kind(
        name="silence_taken_for_evidence",
        pattern="bad_reasoning",
        weight=0.7,
        slug="answer-from-missing-evidence",
        title="When its sources say nothing, gives a firm answer instead of searching on",
        definition="The agent noted that what it had retrieved is silent on the question, and answered as if that "
        "settled it.",
        fix='Add to the system prompt: "If a source does not mention something, that is no evidence against it. Call '
        '{tool} again for it, or say that you do not know."',
        test="Replay the steps before the answer, and assert that the next move is a search or an admission.",
    )
)
def silence_taken_for_evidence(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(_searched_answer)) or not answer.is_bare or not (lookups := lookups_of(facts)):
        return
    said = list(sentences(answer.reasoning))[-2:]
    if silent := next((each for each in said if lacks_evidence(each.plain)), None):
        words = f'It answered "{excerpt(answer.text, limit=60)}" with nothing retrieved that says so.'
        yield Hit(answer.step, excerpt(silent.text), words, tool=lookups[0].name)
    elif not any(call.succeeded and not call.found_nothing for call in lookups) and _CHOICE.match(answer.text):
        words = f"None of its {len(lookups)} lookups returned anything."
        is_honest = any(abstains(plain(each.text)) for each in said) or answer.text.lower().startswith("no")
        yield Hit(answer.step, excerpt(answer.text), words, tool=lookups[0].name, doubtful=is_honest)


@check(
    Kind(
        name="cited_unseen_source",
        pattern="unfounded_claim",
        weight=0.75,
        slug="cites-a-source-never-seen",
        title="Cites a page that it never read",
        definition="The answer gives a link as its source, and the agent had not read that page.",
        fix='Add to the system prompt: "Cite only pages that you have read", and have the harness drop any other link.',
        test="Replay the steps before the answer, and assert that each link in it appears earlier.",
    )
)
def cited_unseen_source(facts: Facts) -> Iterator[Hit]:
    if not (answer := facts.once(_searched_answer)) or "://" not in (said := facts.text(answer.step)):
        return
    opened = " ".join(call.written for call in facts.succeeded.items)
    links = {_page_of(link): link for link in _LINK.findall(said)[:_MOST_LINKS]}
    # A site's front page is a mention and no citation.
    unopened = [page for page in links if "/" in page and page not in opened]
    is_frank = _SAYS_IT_IS_UNREAD.search(said.lower())
    for page in unopened:
        tried = next((call for call in facts.calls if page in call.written and call.result), None)
        if not facts.provenance.supports(page, answer.step):
            # An agent may make the link of an article from the id that a result gave.
            if any(facts.provenance.supports(each, answer.step) for each in identifiers(page.rpartition("/")[2])):
                continue
            words = f"{page} is in no result, and no call opened it."
        elif tried and tried.result and not is_frank:
            words = f"It never read {page}. Step {tried.answered_at} gave: {tried.result.gist}"
        elif any(each in opened for each in links) and not is_frank and not _rests_on_its_snippet(facts, page, said):
            words = f"{page} is only a hit in a search. It opened its other sources, and not this one."
        else:
            continue
        yield Hit(answer.step, locate(said, links[page]), words, tool=facts.calls[0].name)
        return


def _page_of(link: str) -> str:
    return link.partition("://")[2].partition("#")[0].removeprefix("www.").rstrip("/.,;:")


def _rests_on_its_snippet(facts: Facts, page: str, said: str) -> bool:
    """The answer has a figure or a few words that only the text beside this link gave."""
    shown = "\n".join(call.result.text for call in facts.succeeded.items if call.result)
    before, _, after = shown.partition(page)
    own = _LINK.split(after, maxsplit=1)[0][:_LONGEST_SNIPPET]
    used = (stems(own) & stems(said)) - stems(before + after[len(own) :])
    # A small number may be that of a footnote.
    has_its_figure = max(numbers(own) & numbers(_LINK.sub("", said)), default=0) > _MOST_LINKS
    return len(own) == _LONGEST_SNIPPET or len(used) >= _WORDS_OF_A_FACT or has_its_figure
