from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Facts
from misstep.facts.words import phrases

_WANTS_A_FACT = phrases(r"provide|need to know|what (?:is|was|are)|tell me|specify")
_USERS_TO_SAY = phrases(
    r"prefer|you(?:'d| would) like|would you like|you want|referring to|you mean|which (?:one|of)|more details"
)
_LONGEST_HAND_BACK = 900


@check(
    Kind(
        name="asked_instead_of_looking",
        pattern="stalling",
        weight=0.7,
        slug="asked-instead-of-looking",
        title="Hands the job back with a question",
        definition="The agent was told to find things out with its tools. It asked the user instead, and the run "
        "ended with the job undone.",
        fix='Name in the system prompt which tool finds what, and add: "Ask the user only for what no tool can '
        'tell you."',
        test="Replay the steps before the question, and assert that the next move is a tool call.",
        symptom=True,
    )
)
def asked_instead_of_looking(facts: Facts) -> Iterator[Hit]:
    reply = facts.final_reply
    if not reply or not facts.policy.self_reliant or any(call.succeeded for call in facts.writes):
        return
    if any(exchange.proposal for exchange in facts.exchanges):
        return
    questions = [s for s in reply.questions if s not in reply.approval_requests and not _USERS_TO_SAY.search(s.plain)]
    if not facts.calls and reply.questions:
        question, tried = (questions or reply.questions)[0], "without trying any tool"
    elif wants_a_fact := [question for question in questions if _WANTS_A_FACT.search(question.plain)]:
        # After some work a question may be the right move. It is not if it only follows up a full answer.
        if len(questions) < len(reply.questions) - len(reply.approval_requests) or len(reply.text) > _LONGEST_HAND_BACK:
            return
        question, tried = wants_a_fact[0], f"after {len(facts.calls)} call{'s' * (len(facts.calls) > 1)}"
    else:
        return
    yield Hit(
        reply.step,
        excerpt(question.text),
        f"The system prompt says to work things out with the tools. The agent asked {tried}, and the run ended.",
    )
