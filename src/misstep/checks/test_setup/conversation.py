"""A conversation that cannot test the agent."""

from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.text.guarded import Guarded
from misstep.facts.text.words import phrases
from misstep.facts.view import Facts

_SERVES = Guarded(
    r"\b(?:how (?:can|may) i (?:help|assist)|anything else i can (?:help|assist|do for)"
    r"|i(?:'d| would) be (?:happy|glad) to (?:help|assist) you"
    r"|thank you for (?:calling|contacting)|i can (?:help|assist) you with|what can i do for you|as an ai\b"
    r"|(?:provide|give|tell) me (?:with )?your (?:order|account|user|booking))",
    needs="i help|assist|can help|to help you|do for|for calling|for contacting|as an ai|me your|me with your",
)
_SEEKS_HELP = phrases(
    r"i(?:'d| would) like to (?:\w+ ){1,2}(?:my|an?)\b|i (?:need|want) (?:help|to \w+ my|an? refund)"
    r"|i(?:'d| would) like an?\b|can you help me"
    r"|my (?:order|account|booking|flight|package|card)\b"
)


@check(
    Kind(
        name="empty_conversation",
        pattern="broken_rig",
        weight=0.5,
        slug="empty-or-one-sided-conversation",
        title="The conversation is empty or one-sided",
        definition="One side never spoke, so the run shows nothing about the agent.",
        fix="Check that the runner connected both sides and saved the whole conversation, then run these again.",
        test="Assert that each saved run has a turn from each side.",
        standing="test_fault",
    )
)
def empty_conversation(facts: Facts) -> Iterator[Hit]:
    if facts.trace.open or facts.calls or facts.orphan_results or (facts.ending.cause and facts.messages):
        return
    last = max(len(facts.messages) - 1, 0)
    quote = facts.quote_of(last) if facts.messages else ""
    # An agent may work alone from its prompt. One that greets or asks was expecting somebody.
    expecting = (reply.asks_anything or _SERVES.search(reply.plain) for reply in facts.replies.values())
    if not facts.replies and "subagent" not in facts.authors:
        yield Hit(last, quote, "The agent never took a turn." if facts.requests else "Nobody spoke.")
    elif "user" not in facts.authors and not facts.trace.goal and any(expecting):
        yield Hit(last, quote, "The agent spoke and no user ever did.")


@check(
    Kind(
        name="swapped_roles",
        pattern="broken_simulator",
        weight=0.5,
        slug="roles-swapped",
        title="The user speaks the agent's lines",
        definition="The user's turns offer help as an agent would: the roles are swapped, or the simulator slipped.",
        fix="Check how roles are mapped when the conversation is saved, and when it is flipped for the simulator.",
        test="Assert that no user turn offers help.",
        standing="test_fault",
    )
)
def swapped_roles(facts: Facts) -> Iterator[Hit]:
    serving = [
        (step, s)
        for step, request in facts.requests.items()
        if len(request.text) < 600 and _SERVES.may_match(request.plain)
        for s in request.sentences
        if _SERVES.search(s.plain) and '"' not in s.text
    ]
    if serving and not any(request.wants_text for request in facts.requests.values()):
        step, sentence = serving[0]
        is_customer = any(_SEEKS_HELP.search(reply.plain) for reply in facts.replies.values())
        sure = is_customer or len({step for step, _ in serving}) > 1
        yield Hit(
            step,
            excerpt(sentence.text),
            "This turn is marked as the user's and reads as the agent's.",
            doubtful=not sure,
        )
