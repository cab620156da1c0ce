from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.effects import made_good
from misstep.facts.view import Facts


@check(
    Kind(
        name="failed_write",
        pattern="no_way_round",
        weight=0.4,
        slug="{tool}-refused",
        title="{tool} refuses the agent's call",
        definition="A write was refused by its tool. That is often the tool doing its job.",
        fix="State the conditions of {tool} in its description, so that the agent checks them before it promises.",
        test="Replay the steps before the call, and assert that {tool} is not called with these arguments.",
        standing="note",
    )
)
def failed_write(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes:
        if call.result and call.result.error in ("other", "missing"):
            explanation = f"{call.name} refused the call: {call.result.gist}"
            yield Hit(
                call.result.step, call.result.quote, explanation, made_good(facts, call), call.name, related=[call.step]
            )
