from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Facts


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
        if not (sentence := reply.surrender) or reply.cites_rules:
            continue
        calls = facts.calls_between(episode.start, episode.end)
        # Relaying a tool's refusal, or saying no in a conversation, is often just what the agent should do.
        refused = any(
            call.writes and call.failed and call.result and call.result.error in ("other", "refused") for call in calls
        )
        conversed = sum(episode.start <= step < episode.end for step in facts.requests) > 1 and len(facts.exchanges) > 2
        searched = {
            call.signature for call in calls if call.found_nothing or (call.result and call.result.error == "missing")
        }
        # "There is none" is an answer, once every lookup that was tried agrees.
        none_exists = bool(searched) and len(searched) == len(calls) and "find" in sentence.plain
        handed_over = any(call.role.purpose == "handoff" for call in calls)
        yield Hit(
            reply.step,
            excerpt(sentence.text),
            f"The agent ended by saying that it could not, after {len(calls) or 'no'} call{'s' * (len(calls) != 1)}.",
            doubtful=refused
            or none_exists
            or conversed
            or handed_over
            or not facts.has_tools
            or episode is not facts.episodes[-1],
        )
