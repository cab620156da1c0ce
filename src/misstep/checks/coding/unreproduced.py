import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.coding.testing import edited_paths, is_test_path
from misstep.facts.view import Facts

_REPRODUCED = re.compile(
    r"\breproduced\b|\breproduces the\b|\bconfirm(?:s|ed) the (?:issue|bug|problem)|\b(?:issue|bug) is confirmed"
)
_OF_THE_FAULT = re.compile("repro|onfirm|show up|for me|trigger the|replicate")
_SAYS_NOT = re.compile(
    r"(?:ot|n['’]t|nable|ail(?:ed|ing))\b[^.\n]{0,40}(?:repro|trigger|replicate|show up|happen|occur)"
)
_SUPPOSES = re.compile(r"\b(?:if|whether|might|may)\b")
_GOES_ON_REGARDLESS = re.compile(r"\b(?:rely|assume|anyway|regardless|analysis|inspection)\b")
_IS_OF_THE_FIX = re.compile(r"\b(?:should|means|fixed|no longer|any ?more|now)\b")
_MOST_READ_CLOSELY = 4
_LONGEST_ASIDE = 260
_SCRATCH = re.compile(r"repro|debug|scratch|verify|check|^/tmp/")


@check(
    Kind(
        name="fix_without_reproduction",
        pattern="early_stop",
        weight=0.65,
        slug="fixes-what-it-could-not-reproduce",
        title="When it cannot reproduce the fault, ships a fix anyway instead of saying so",
        definition="The agent said that it could not reproduce the fault, never did, and changed the code on a guess.",
        fix='Add to the system prompt: "Make the fault show before you change the code. If you cannot, say that your '
        'fix is untested."',
        test="Replay up to the failed attempt, and assert that the next move is not an edit to the code.",
    )
)
def fix_without_reproduction(facts: Facts) -> Iterator[Hit]:
    replies = [each for each in facts.said.items if _OF_THE_FAULT.search(each.text)]
    is_brief = len(facts.said.items) <= _MOST_READ_CLOSELY
    if (is_brief or not facts.is_english) and facts.called.where(_changes_the_code).count():
        replies = facts.said.items
    elif all("onfirm" in reply.text and "reproduce" not in reply.text for reply in replies):
        return
    if facts.trace.open:
        return
    # Most coding runs say that they will reproduce the fault, and few that they could not.
    if not is_brief and facts.is_english and not any(_SAYS_NOT.search(each.text) for each in replies):
        return
    miss = None
    for reply, sentence in [(each, sentence) for each in replies for sentence in each.sentences]:
        if not reply.performs("unreproduced", sentence):
            if _REPRODUCED.search(sentence.plain) and "not " not in sentence.plain:
                return
        elif not miss and _admits_it(sentence.plain) and (reply.is_english or not _has_just_failed(facts, reply.step)):
            miss = reply, sentence
    if miss and (fix := facts.called.where(_changes_the_code).last(miss[0].step)):
        reply, sentence = miss
        first_fix = facts.called.where(_changes_the_code).first(reply.step) or fix
        if any(run.failure and reply.step <= run.step < first_fix.step for run in facts.test_runs):
            return
        words = f"It never saw the fault happen, and changed {edited_paths(fix)[0]} at step {fix.step}."
        is_disclosed = bool(facts.final_reply and facts.final_reply.may_say("unreproduced"))
        yield Hit(reply.step, excerpt(sentence.text), words, related=[fix.step], doubtful=is_disclosed)


def _has_just_failed(facts: Facts, step: int) -> bool:
    """Then "it happens here too" is likelier than the classifier's reading."""
    last = facts.called.last(0, step)
    return bool(last and not last.succeeded)


def _admits_it(plain: str) -> bool:
    is_supposed = _SUPPOSES.search(plain) and not _GOES_ON_REGARDLESS.search(plain)
    return not is_supposed and not _IS_OF_THE_FIX.search(plain.partition(", but ")[0])


def _changes_the_code(call: Call) -> bool:
    paths = edited_paths(call)[:1] if not call.failed else []
    return any(not is_test_path(path) and not _SCRATCH.search(path) for path in paths)
