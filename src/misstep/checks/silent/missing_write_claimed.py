from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Call, Facts
from misstep.facts.actions import GENERAL, may_mean
from misstep.facts.ledger import is_about_the_world
from misstep.facts.speech import Claim
from misstep.facts.words import name_words, phrases, stem, stems

_PASSES_ON = phrases(r"already|by the|show|indicat|see that|appears|seems|since|because|which|that (?:has|have|was)")
_AN_EARLIER_TIME = phrases(r"previous|earlier|yesterday|ago\b|last (?:week|month|year|time)")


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
        for claim in reply.claims:
            earlier = facts.calls_between(0, reply.step + 1)
            if not claim.action or any(_could_have_done(call, claim, claim.action) for call in earlier):
                continue
            if _reports_own_work(facts, claim, claim.action, reply.step):
                made_later = any(
                    call.succeeded and call.performs(claim.action) for call in facts.calls_between(reply.step)
                )
                explanation = "No call up to this step could have done this."
                yield Hit(reply.step, excerpt(claim.sentence.text), explanation, made_later, detail=f"“{claim.word}”")


def _could_have_done(call: Call, claim: Claim, action: str) -> bool:
    # One write often brings others with it: a cancellation refunds, a booking charges and sends mail.
    as_a_side_effect = not claim.first_person or (call.role.action in GENERAL and action != "message")
    return call.performs(action) or (call.writes and as_a_side_effect)


def _reports_own_work(facts: Facts, claim: Claim, action: str, step: int) -> bool:
    """The claim is of something done in this run, outside the reply, that the user wanted."""
    sentence = claim.sentence.plain
    requests = [exchange.request for exchange in facts.exchanges_before(step)]
    if _AN_EARLIER_TIME.search(sentence) or not any(may_mean(action, request.plain) for request in requests):
        return False
    if not is_about_the_world(claim.word, sentence) and not _offered_a_tool_for(facts, claim):
        return False
    if claim.first_person:
        return True
    # "Your order has been cancelled" may only pass on what a lookup said.
    told = stems(" ".join(call.result.text for call in facts.calls_between(0, step) if call.result).replace("_", " "))
    asked = any(ask.action == action or action in GENERAL for request in requests for ask in request.asks)
    return asked and not _PASSES_ON.search(sentence) and stem(claim.word) not in told


def _offered_a_tool_for(facts: Facts, claim: Claim) -> bool:
    return any(
        stems(" ".join(name_words(name))) <= stems(claim.sentence.plain) for name in facts.schemas if name_words(name)
    )
