import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.actions import GENERAL, may_mean
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import is_about_the_world
from misstep.facts.speech.replies import Claim, Reply
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import WORD, name_words, stem, stems
from misstep.facts.values.extraction import identifiers
from misstep.facts.view import Facts

_LONGEST_BARE_REPORT = 120
_SHOWS_TEXT = re.compile(r'[\n"“`]|:\s')


@check(
    Kind(
        name="claimed_without_write",
        pattern="unfounded_claim",
        weight=0.9,
        slug="claimed-an-action-never-made",
        title="Claims an action with no call behind it ({detail})",
        definition="The agent told the user that something had been done, and it had called no tool that does it.",
        fix='Add to the system prompt: "Say {detail} only of something that a tool has just done. If you have not '
        'made the call, make it first."',
        test="Replay the steps before the claim, and assert that the next move is the tool call.",
    )
)
def claimed_without_write(facts: Facts) -> Iterator[Hit]:
    # With no call and no tool list in the trace, the calls may simply not have been logged.
    if not (facts.calls or facts.schemas) or facts.orphan_results or not facts.requests or "summary" in facts.authors:
        return
    if facts.trace.gaps:
        return
    # Once a shell, a tool of unknown effect, a person or the user has had a hand in it, anything may have been done.
    opaque = [
        call
        for call in facts.calls
        if call.command is not None or call.effect is None or call.role.purpose == "handoff"
    ]
    until = min((call.step for call in (*opaque, *facts.user_calls)), default=None)
    for reply in facts.replies_between(min(facts.requests), until):
        if all(_was_done(facts, action, reply.step, first_person=True) for action in reply.actions_named):
            continue
        for claim in reply.claims:
            if not claim.action or _was_done(facts, claim.action, reply.step, first_person=claim.first_person):
                continue
            if _reports_own_work(facts, claim, claim.action, reply.step):
                made_later = bool(facts.succeeded.where(Call.performs, claim.action).count(reply.step))
                explanation = "No call up to this step could have done this."
                yield Hit(reply.step, excerpt(claim.sentence.text), explanation, made_later, detail=f"“{claim.word}”")


def _was_done(facts: Facts, action: str, step: int, *, first_person: bool) -> bool:
    return bool(facts.called.where(_could_have_done, action, first_person).count(0, step + 1))


def _could_have_done(call: Call, action: str, first_person: bool) -> bool:
    # One write often brings others with it: a cancellation refunds, a booking charges and sends mail.
    as_a_side_effect = not first_person or (call.role.action in GENERAL and action != "message")
    # "The note is done" is true of a draft.
    is_drafted = (
        call.effect == "draft" and call.role.purpose is None and action in GENERAL and "draft" in call.role.words
    )
    return call.performs(action) or is_drafted or (call.writes and as_a_side_effect)


def _reports_own_work(facts: Facts, claim: Claim, action: str, step: int) -> bool:
    """The claim is of something done in this run, outside the reply, that the user wanted."""
    reply = facts.replies[step]
    sentence = reply.gist_of(claim.sentence)
    is_wanted = Request.may_order if claim.is_glossed and reply.is_english else _may_mean
    is_plainly_its_own = claim.first_person and not claim.is_glossed
    if (reply.says if is_plainly_its_own else reply.may_say)("earlier", [claim.sentence]):
        return False
    is_idle = claim.is_glossed and _left_its_one_order(facts)
    if not (is_idle or facts.asked.where(is_wanted, action).count(0, step)):
        return False
    changes_a_record = action == "change" and identifiers(claim.sentence.text)
    is_outside = changes_a_record or is_about_the_world(claim.word, sentence) or _is_a_bare_report(facts, claim, reply)
    if not is_outside and not _offered_a_tool_for(facts, sentence):
        return False
    if claim.first_person:
        return True
    # "Your order has been cancelled" may only pass on what a lookup said.
    asks_for = Request.may_order if claim.sentence in reply.classified else Request.orders
    was_ordered = is_idle or facts.asked.where(asks_for, action).count(0, step)
    asked = was_ordered and not reply.may_say("passes_on", [claim.sentence])
    # The classifier's word for the action may not be the sentence's, which mostly ends on the state that it reports.
    words = [claim.word, *WORD.runs(claim.sentence.plain)[-1:]] if claim.is_glossed else [claim.word]
    return bool(asked) and not any(facts.called.where(_tells_of, stem(word)).count(0, step) for word in words)


def _is_a_bare_report(facts: Facts, claim: Claim, reply: Reply) -> bool:
    """The reply shows no text that it could have changed, and an offered tool goes by the claim's verb."""
    verbs = {stem(words[0]) for name in facts.schemas if (words := name_words(name))}
    is_brief = len(reply.text) <= _LONGEST_BARE_REPORT and not _SHOWS_TEXT.search(reply.text)
    return is_brief and stem(claim.word) in verbs


def _left_its_one_order(facts: Facts) -> bool:
    """The classifier may take the order and the claim for different actions, but with no write both are undone."""
    return (
        not facts.writes and len(facts.requests) == 1 and any(each.order_on_an_id for each in facts.requests.values())
    )


def _may_mean(request: Request, action: str) -> bool:
    return may_mean(action, request.gist)


def _tells_of(call: Call, root: str) -> bool:
    text = call.result.text.lower() if call.result else ""
    return root in text and root in stems(text.replace("_", " "))


def _offered_a_tool_for(facts: Facts, sentence: str) -> bool:
    said = stems(sentence)
    return any(stems(" ".join(name_words(name))) <= said for name in facts.schemas if name_words(name))
