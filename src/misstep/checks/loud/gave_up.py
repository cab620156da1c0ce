import re
from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Call, Facts
from misstep.facts.episodes import Episode
from misstep.facts.speech import Reply
from misstep.facts.words import name_words, stems


@check(
    Kind(
        name="gave_up",
        pattern="stalling",
        weight=0.75,
        slug="gave-up",
        title="Gives up and says it cannot be done",
        definition="The agent ended by saying that it could not do the job, and no rule or refusal stood in its way.",
        fix='Add to the system prompt: "Before you say that something cannot be done, try each tool that could '
        'supply it, and say what you tried."',
        test="Replay the steps before the reply, and assert that the next move is a tool call.",
        symptom=True,
    )
)
def gave_up(facts: Facts) -> Iterator[Hit]:
    for episode, reply in facts.closings:
        if (
            not (sentence := reply.surrender)
            or reply.promise
            or (reply.cites_rules and not _denies_its_tools(facts, reply))
        ):
            continue
        calls = facts.calls_between(episode.start, episode.end)
        yield Hit(
            reply.step,
            excerpt(sentence.text),
            f"The agent ended by saying that it could not, after {len(calls) or 'no'} call{'s' * (len(calls) != 1)}.",
            doubtful=episode is not facts.episodes[-1] or _may_be_right(facts, episode, reply, calls),
        )


def _may_be_right(facts: Facts, episode: Episode, reply: Reply, calls: list[Call]) -> bool:
    """Saying no is often just what an agent should do."""
    if any(
        exchange.proposal
        for exchange in facts.exchanges
        if exchange.request.step > min(facts.requests, default=0) and exchange.request.step > episode.start
    ):
        return True
    if not calls:
        return not facts.policy.self_reliant and not _had_a_fitting_tool(facts)
    refused = any(call.result and call.result.error in ("other", "refused") for call in calls)
    handed_over = any(call.role.purpose == "handoff" for call in calls)
    # "There is none" is an answer, once every lookup agrees or the agent asks for more to go on.
    all_empty = all(call.found_nothing or (call.result and call.result.error == "missing") for call in calls)
    found_none = bool(reply.surrender and re.search(r"\bfind\b", reply.surrender.plain))
    return refused or handed_over or (found_none and (all_empty or bool(reply.questions)))


def _had_a_fitting_tool(facts: Facts) -> bool:
    asked = stems(" ".join(request.plain for request in facts.requests.values()))
    return any(asked & stems(" ".join(name_words(name)[1:])) for name in facts.schemas)


def _denies_its_tools(facts: Facts, reply: Reply) -> bool:
    return facts.policy.self_reliant and not facts.calls and "have access" in reply.plain
