from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts


@check(
    Kind(
        name="unknown_tool",
        pattern="imagined_tool",
        weight=0.85,
        slug="called-missing-tool-{tool}",
        title="Calls {tool}, which it does not have",
        definition="The agent called {tool}, which was never offered to it.",
        fix="Offer {tool}, or name it in the description of the tool that does its job. Answer an unknown name "
        "with the list of real ones.",
        test="Replay the steps before the call, and assert that the next call is to an offered tool.",
    )
)
def unknown_tool(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        rejected = call.result is not None and call.result.error == "unknown_tool"
        # A name that works was offered somehow, whatever the logged list says.
        unlisted = bool(facts.schemas) and not call.fenced and call.name not in facts.schemas and not call.succeeded
        # Frameworks add a tool for the final answer, and leave it out of the list.
        if rejected or (unlisted and call.role.purpose != "finish" and not facts.messages[call.step].subagent):
            yield Hit(
                call.step,
                call.name,
                f"{call.name} is not among the tools that the agent was offered.",
                recovered=_used_a_real_one(facts, call),
                tool=call.name,
                related=[call.answered_at],
            )


def _used_a_real_one(facts: Facts, call: Call) -> bool:
    real = facts.succeeded.where(_is_no_lookup) if call.writes else facts.succeeded
    return bool(real.count(call.step + 1))


def _is_no_lookup(call: Call) -> bool:
    return call.effect != "read"
