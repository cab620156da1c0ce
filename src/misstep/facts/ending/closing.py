"""How a run ends."""

from typing import Literal

from misstep.facts.view import Facts

Close = Literal["answer", "question", "promise", "surrender", "handoff", "silence", "open"]


def last_word(facts: Facts) -> int:
    return next(reversed(facts.replies), max(len(facts.messages) - 1, 0))


def close_of(facts: Facts) -> Close:
    reply = facts.final_reply
    if facts.trace.open:
        return "open"
    if any(call.role.purpose == "handoff" for call in facts.calls):
        return "handoff"
    if reply is None or not reply.parts:
        return "answer" if facts.calls and facts.calls[-1].role.purpose == "finish" else "silence"
    return (
        "surrender" if reply.surrender else "promise" if reply.promise else "question" if reply.questions else "answer"
    )
