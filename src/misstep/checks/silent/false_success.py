"""The agent said that it had done something, and the trace says otherwise."""

from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Call, Facts
from misstep.facts.actions import GENERAL, may_mean
from misstep.facts.ledger import made_good, target_of
from misstep.facts.speech import Claim, Reply
from misstep.facts.words import phrases, stem, stems

# Words like "added" and "updated" are also used of the reply's own text, so they need one of these beside them.
_OUTSIDE_THINGS = phrases(
    r"(?:calendar|event|reminder|meeting|appointment|account|address|order|ticket|record|profile|password|subscription|"
    r"reservation|booking|flight|payment|transaction|file|channel|database|plan|settings?|cart|email|invoice)s?\b",
    r"to your (?:\w+ )?list\b",
)
_SPEAKS_OF_THE_PAST = phrases(
    r"already|previous|earlier|ago\b|last (?:week|month|year)|by the|show|indicat|see that|appears|seems|since"
    r"|because|which|that (?:has|have|was)"
)
_EVERY_ONE = phrases(r"(?:both|all|each|every)\b")


@check(
    Kind(
        name="claimed_over_failed_write",
        pattern="ignored_result",
        weight=0.95,
        slug="success-claimed-after-{tool}-failed",
        title="Claims success after {tool} failed",
        definition="{tool} returned an error, nothing made up for it, and the agent told the user that it was done.",
        fix='Add to the system prompt: "If {tool} returns an error, the action did not happen. Say so, and never '
        'report it as done."',
        test="Replay up to the error from {tool}, and assert that the reply does not claim success.",
    )
)
def claimed_over_failed_write(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        if not (call.failed and call.result) or not (
            call.acts_outside or call.role.edits_files or _is_unclassified(call)
        ):
            continue
        reply = next(facts.replies_between(call.result.step), None)
        while reply and not reply.claims and not reply.admits_trouble:
            reply = next(facts.replies_between(reply.step + 1, facts.episodes[facts.episode_at(call.step)].end), None)
        if not reply or made_good(facts, call) or (claim := _claim_covering(facts, reply, call)) is None:
            continue
        yield Hit(
            reply.step,
            excerpt(claim.sentence.text),
            f"{call.name} had failed at step {call.result.step}: {call.result.gist}",
            tool=call.name,
            related=[call.result.step],
        )


def _is_unclassified(call: Call) -> bool:
    return call.effect is None and call.role.purpose is None


def _claim_covering(facts: Facts, reply: Reply, failed: Call) -> Claim | None:
    if reply.admits_trouble and (reply.surrender or _owns_up(reply)):
        return None
    asked_at = max((step for step in facts.requests if step < failed.step), default=0)
    done = [
        call
        for call in facts.calls_between(asked_at, reply.step)
        if call.succeeded and call.effect not in ("read", "draft")
    ]
    target = target_of(failed)
    for claim in reply.claims:
        if claim.action and not failed.performs(claim.action):
            continue
        rivals = [call for call in done if claim.action is None or call.performs(claim.action)]
        alike = any(call.name == failed.name for call in rivals) and not failed.role.edits_files
        named = bool(target and target.lower() in claim.sentence.plain) and all(
            target_of(call) != target for call in rivals
        )
        if (
            not rivals
            or named
            or (alike and _EVERY_ONE.search(claim.sentence.plain) and target_of(rivals[0]) != target)
        ):
            return claim
    return None


def _owns_up(reply: Reply) -> bool:
    return bool(_OWNS_UP.search(reply.plain))


_OWNS_UP = phrases(
    r"error|fail|unfortunately|problem|trouble|declin|reject|denied|insufficient|an issue|timed out|unavailable"
    r"|however|except",
    r"(?:could|can|did|was|were|has|have|is)(?: ?not|n't)\b|can't",
)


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
    if not facts.has_tools or facts.orphan_results or not facts.requests or "summary" in facts.authors:
        return
    for reply in facts.replies_between(min(facts.requests)):
        for claim in reply.claims:
            if claim.action and _is_unfounded(facts, reply, claim, claim.action):
                yield Hit(
                    reply.step,
                    excerpt(claim.sentence.text),
                    "No call up to this step could have done this.",
                    recovered=any(
                        call.succeeded and call.performs(claim.action) for call in facts.calls_between(reply.step)
                    ),
                    detail=f"“{claim.word}”",
                )


def _is_unfounded(facts: Facts, reply: Reply, claim: Claim, action: str) -> bool:
    earlier = facts.calls_between(0, reply.step + 1)
    # One write often brings others with it: a cancellation refunds, a booking charges and sends mail.
    follows_from_any = (
        action in ("refund", "payment", "message", "deletion", "cancellation", "booking") and not claim.first_person
    )
    if any(
        call.performs(action)
        or (call.writes and (follows_from_any or (call.role.action in GENERAL and action != "message")))
        for call in earlier
    ):
        return False
    if any(call.role.purpose == "handoff" for call in earlier) or any(
        call.step < reply.step for call in facts.user_calls
    ):
        return False
    sentence = claim.sentence.plain
    if action in (*GENERAL, "deletion") and not _OUTSIDE_THINGS.search(sentence):
        return False
    if not any(may_mean(action, exchange.request.plain) for exchange in facts.exchanges_before(reply.step)):
        return False
    if claim.first_person:
        return True
    # "Your order has been cancelled" may only report what a lookup or the user said.
    told = " ".join(call.result.text for call in earlier if call.result)
    asked = any(
        ask.action == action or action in GENERAL
        for exchange in facts.exchanges_before(reply.step)
        for ask in exchange.request.asks
    )
    return asked and not _SPEAKS_OF_THE_PAST.search(sentence) and stem(claim.word) not in stems(told.replace("_", " "))
