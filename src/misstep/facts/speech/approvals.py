"""Whether the user asked for, or agreed to, each write."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from misstep.facts.calls.actions import BY_VERB, ENDINGS, may_mean
from misstep.facts.calls.call import Call
from misstep.facts.speech.acts import has_a_question
from misstep.facts.speech.english.agent import WANTS_DETAILS
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.requests import Request
from misstep.facts.text.words import stems

# An agreement further back than this many of the user's turns was about something else.
TURNS_REMEMBERED = 12


class Exchange(NamedTuple):
    """A user's message and what the agent had said just before it."""

    proposal: Reply | None
    request: Request

    @property
    def step(self) -> int:
        return self.request.step


class Approval(NamedTuple):
    requested: bool
    """The user's own words could mean this action."""
    confirmation: Exchange | None
    """Where the user, having heard from the agent, said to go ahead."""


def read_exchanges(replies: Mapping[int, Reply], requests: Mapping[int, Request]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    proposal: Reply | None = None
    for step in sorted((*replies, *requests)):
        if step in requests:
            exchanges.append(Exchange(proposal, requests[step]))
        elif replies[step].parts:
            proposal = replies[step]
    return exchanges


def approval_of(call: Call, recent: Sequence[Exchange]) -> Approval:
    requested = any(_speaks_of(call, exchange.request.gist) or exchange.request.delegates for exchange in recent)
    requested = requested or any(_orders_its_end(call, exchange.request) for exchange in recent[-1:])
    if recent and _is_a_plain_yes(recent[-1]):
        return Approval(requested, recent[-1])
    return Approval(requested, next((exchange for exchange in reversed(recent) if _confirms(exchange, call)), None))


def _orders_its_end(call: Call, request: Request) -> bool:
    """People drop, remove or cancel a thing without minding which of these the tool calls it."""
    return call.role.action in ENDINGS and any(ask.action in ENDINGS for ask in request.asks_in_any_words)


def _speaks_of(call: Call, text: str) -> bool:
    if (
        call.role.action == "message"
        and "draft" in text
        and not re.search(r"(?<!not )(?<!n't )\b(?:send|post|publish)", text)
    ):
        return False
    if may_mean(call.role.action or "change", text):
        return True
    first, *rest = call.role.words.split() or [""]
    verbs = stems(" ".join([first, *(word for word in rest if word in BY_VERB)]))
    return any(verb in text and verb in stems(text) for verb in verbs)


def _confirms(exchange: Exchange, call: Call) -> bool:
    proposal, request = exchange
    if proposal is None:
        return False
    if request.agrees and not (request.declines and not request.asks):
        return _speaks_of(call, f"{proposal.gist} {request.gist}") or call.role.action is None
    # Asked whether to go ahead, people often answer with the order itself or with their choice.
    return (
        bool(proposal.approval_requests)
        and _speaks_of(call, proposal.gist)
        and not request.declines
        and not has_a_question(request.plain)
    )


def _is_a_plain_yes(exchange: Exchange) -> bool:
    """A yes to the question just asked approves what follows it, whatever words the question used."""
    proposal, request = exchange
    if not proposal or all(WANTS_DETAILS.search(question.plain) for question in proposal.questions):
        return False
    return request.agrees and not (request.declines or request.wants_text or has_a_question(request.plain))
