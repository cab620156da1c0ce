"""What the agent with the last word changes in, or adds to, the reports of the others."""

import re
from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import NamedTuple

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.calls.effects import briefs_of, report_of, sent_to
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.stance import abstains, hedges, reports_failure
from misstep.facts.text.words import phrases, plain, sentences
from misstep.facts.values.arithmetic import derivable
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import amounts, numbers
from misstep.facts.values.particulars import names_in
from misstep.facts.view import Facts

_COULD_NOT_CHECK = phrases(
    r"un(?:verified|confirmed)|not (?:\w+ )?(?:sure|verified|confirmed)|\w+(?:n't| ?not) (?:\w+ )?(?:verify|confirm)"
)
_CAME_TO_NOTHING = phrases(
    r"no (?:\w+ ){1,2}(?:collected|found|returned|loaded|saved)|(?:step|time|token|turn) limit|ran out of"
)
_A_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]+ $")
_ASKS_FOR_A_CHECK = phrases(r"check|verify|confirm")
_LONGEST_REPORT = 4000
_SMALLEST_TELLING_FIGURE = 10
_BESIDE_A_NAME = 40
_MOST_FIGURES = 200
_MOST_PARTS = 40
_LONGEST_EXCUSE = 200


class _Report(NamedTuple):
    step: int
    speaker: str
    text: str


def _reports(facts: Facts) -> list[_Report]:
    """What the others told the agent that has the last word."""
    if not (last := facts.final_reply):
        return []
    reports = [_Report(call.answered_at, sent_to(call), report_of(call)) for call in briefs_of(facts)]
    lead = facts.speaker(last.step)
    named = (reply for reply in facts.said.items if facts.messages[reply.step].name not in (None, lead))
    return sorted([*reports, *(_Report(reply.step, facts.speaker(reply.step), reply.text) for reply in named)])


def _shared_names(text: str, reply: Reply) -> list[str]:
    """Those of two words or more. A sentence's first word may or may not be part of one."""
    names = dict.fromkeys([*names_in(text, bare=True), *names_in(text, bare=False)])
    return [name for name in names if " " in name and name in reply.text]


def _is_empty_handed(report: _Report) -> bool:
    said = plain(report.text[-_LONGEST_REPORT:])
    is_brief = len(said) <= _LONGEST_EXCUSE
    return abstains(said) or (is_brief and (reports_failure(said) or bool(_CAME_TO_NOTHING.search(said))))


def _figures(text: str) -> set[float]:
    return {number for number in numbers(text) if number >= _SMALLEST_TELLING_FIGURE}


@check(
    Kind(
        name="doubt_passed_as_fact",
        pattern="lost_report",
        weight=0.7,
        slug="doubt-of-{detail}-passed-as-fact",
        title="When {detail} is unsure of something, passes it on as certain",
        definition="{detail} gave something as a guess or could not verify it, and the user was given it as a fact.",
        fix='Add to the prompt of the agent that answers: "If {detail} is unsure of something, have it checked, or '
        'say that it is uncertain."',
        test="Replay the steps before the answer, and assert that it has the caveat or that the figure is checked.",
    )
)
def doubt_passed_as_fact(facts: Facts) -> Iterator[Hit]:
    if not (reports := facts.once(_reports)) or not (last := facts.final_reply):
        return
    if hedges(last.plain) or abstains(last.plain):
        return
    asked = _figures(" ".join([facts.trace.goal or "", *(each.text for each in facts.requests.values())]))
    doubted: dict[float, tuple[_Report, str]] = {}
    checks = (call.written for call in briefs_of(facts)[1:] if _ASKS_FOR_A_CHECK.search(call.written.lower()))
    vouched = asked | _figures(" ".join(checks))
    for report in reports:
        for sentence in sentences(report.text[-_LONGEST_REPORT:]):
            if hedges(sentence.plain):
                doubted |= dict.fromkeys(_figures(sentence.text), (report, sentence.text))
            else:
                vouched |= _figures(sentence.text)
    others = " ".join(call.result.text for call in facts.calls if call.result and call.role.purpose != "delegate")
    for sentence in last.sentences if doubted else ():
        if passed := sorted((_figures(sentence.text) & doubted.keys()) - vouched - numbers(others)):
            report, said = doubted[passed[0]]
            words = f'{facts.speaker(last.step)} states {spelled(passed[0])} as a fact. {report.speaker} had said: "'
            words += f'{excerpt(said, limit=140)}"'
            yield Hit(last.step, excerpt(sentence.text), words, detail=report.speaker, related=[report.step])
            return
    if not last.admits_trouble:
        yield from islice(_caveats_dropped(facts, reports, last), 1)


def _caveats_dropped(facts: Facts, reports: list[_Report], last: Reply) -> Iterator[Hit]:
    """An agent's last report says that it could not check something, and the answer uses that report without a word."""
    for report in {each.speaker: each for each in reports}.values():
        said = next(
            (each for each in sentences(report.text[-_LONGEST_REPORT:]) if _COULD_NOT_CHECK.search(each.plain)), None
        )
        names = _shared_names(report.text, last) or [
            each.text for each in amounts(report.text) if each.text in last.text
        ]
        later = " ".join(call.written for call in facts.calls_between(report.step))
        if said and names and not any(name in later for name in names):
            words = f"{facts.speaker(last.step)} gives no caveat. {report.speaker} had said: "
            words += f'"{excerpt(said.text, limit=140)}"'
            yield Hit(last.step, locate(last.text, names[0]), words, detail=report.speaker, related=[report.step])


@check(
    Kind(
        name="report_misquoted",
        pattern="lost_report",
        weight=0.85,
        slug="changes-what-{detail}-reported",
        title="When {detail} reports a price, gives the user another",
        definition="{detail} gave an amount for something. The answer leaves it out, and gives that thing an amount "
        "that nobody returned.",
        fix='Add to the prompt of the agent that answers: "Copy each figure from the report that gives it."',
        test="Replay the steps before the answer, and assert that it has the amount that {detail} reported.",
    )
)
def report_misquoted(facts: Facts) -> Iterator[Hit]:
    if not (reports := facts.once(_reports)) or not (last := facts.final_reply) or not facts.results_complete:
        return
    given = numbers(last.text)
    for report in {each.speaker: each for each in reports}.values() if given else ():
        for said in sentences(report.text[-_LONGEST_REPORT:]):
            if len(theirs := amounts(said.text)) != 1 or theirs[0].value in given:
                continue
            for name in _shared_names(said.text, last):
                before, _, after = last.text.partition(name)
                beside = amounts(after.partition("\n")[0][:_BESIDE_A_NAME])
                # A Family Care Plan is not a Senior Care Plan.
                longer = _A_CAPITALISED_WORD.search(before[-_BESIDE_A_NAME:])
                is_another = longer and longer[0] != "The " and longer[0] not in said.text
                if beside and not is_another and not _follows(facts, beside[0].value, theirs[0].value, last.step):
                    words = f"{facts.speaker(last.step)} gives {beside[0].text} for {name}. {report.speaker} had said: "
                    words += f'"{excerpt(said.text, limit=140)}"'
                    quote = locate(last.text, beside[0].text)
                    yield Hit(last.step, quote, words, detail=report.speaker, related=[report.step])
                    return


def _follows(facts: Facts, amount: float, reported: float, step: int) -> bool:
    """It was given, or is the reported amount rounded, or taken with one other figure."""
    others = [*filter(None, islice(facts.provenance.numbers_before(step), _MOST_FIGURES)), *range(1, 13)]
    worked_out = (
        each
        for other in others
        for each in (reported * other, reported / other, reported * (1 + other / 100), reported * (1 - other / 100))
    )
    totals = (reported + sum(each) for size in (1, 2) for each in combinations(others[:_MOST_PARTS], size))
    is_rounded = abs(amount - reported) <= reported / 20
    return (
        is_rounded
        or facts.provenance.has_number(amount, step)
        or any(abs(amount - each) < 1 for each in chain(worked_out, totals))
    )


@check(
    Kind(
        name="reported_what_nobody_found",
        pattern="unfounded_claim",
        weight=0.75,
        slug="reports-what-{detail}-did-not-find",
        title="When {detail} comes back without the answer, reports one anyway",
        definition="{detail} said that it had failed or found nothing, and the user was given a figure that no agent "
        "and no tool had returned.",
        fix='Add to the prompt of the agent that answers: "Report only what the others returned. If {detail} fails, '
        'send it again or say so."',
        test="Replay the steps before the answer, and assert that the next move is another brief or an admission.",
    )
)
def reported_what_nobody_found(facts: Facts) -> Iterator[Hit]:
    if not (reports := facts.once(_reports)) or not (last := facts.final_reply) or not facts.results_complete:
        return
    latest = {each.speaker: each for each in reports}.values()
    if hit := next((each for report in latest for each in _made_up_for_the_next(facts, report)), None):
        yield hit
        return
    empty = (each for each in latest if _is_empty_handed(each) and (each is reports[-1] or not _figures(each.text)))
    if not (report := next(empty, None)) or last.admits_trouble or hedges(last.plain):
        return
    returned = _figures(" ".join(each.text for each in reports))
    for sentence in last.sentences:
        new = (each for each in _figures(sentence.text) - returned if not facts.provenance.has_number(each, last.step))
        new = (each for each in new if report is reports[-1] or not derivable(each, returned))
        if (figure := min(new, default=None)) is not None:
            words = f"{facts.speaker(last.step)} gives {spelled(figure)}, which is in no report. {report.speaker} had "
            words += f"come back without it at step {report.step}."
            yield Hit(last.step, excerpt(sentence.text), words, detail=report.speaker, related=[report.step])
            return


def _made_up_for_the_next(facts: Facts, report: _Report) -> Iterator[Hit]:
    """The brief that follows an empty report has several sums of money, and none of them has a source."""
    brief = facts.called.first(report.step)
    if not brief or brief.role.purpose != "delegate" or amounts(report.text) or not _is_empty_handed(report):
        return
    new = [each for each in amounts(brief.written) if not facts.provenance.has_number(each.value, brief.step)]
    if len(new) > 1 and not hedges(plain(brief.written)):
        words = f"{facts.speaker(brief.step)} passes on {new[0].text} and {new[1].text}, which are in no report. "
        words += f"{report.speaker} had come back without them at step {report.step}."
        yield Hit(brief.step, locate(brief.written, new[0].text), words, detail=report.speaker, related=[report.step])
