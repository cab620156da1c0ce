from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Facts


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
    questions = [question for question in reply.questions if question not in reply.approval_requests]
    if questions:
        calls = len(facts.calls)
        tried = f"after {calls} call{'s' * (calls > 1)}" if calls else "without trying any tool"
        yield Hit(
            reply.step,
            excerpt(questions[0].text),
            f"The system prompt says to work things out with the tools. The agent asked {tried}, and the run ended.",
        )
