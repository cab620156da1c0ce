from collections.abc import Iterator

from misstep.checks.gaps import lacks_content
from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.facts import Facts


@check(
    Kind(
        name="blank_turn",
        pattern="damaged_input",
        weight=0.55,
        slug="blank-turn-in-history",
        title="A blank turn stands in the conversation",
        definition="One of the agent's turns has no text and no call, so the user got nothing and the model later "
        "read its own silence.",
        fix="Find where the turn's text or calls are dropped when it is saved. Never send or store an empty turn: "
        "call the model again.",
        test="Assert that every stored assistant message has text or a tool call.",
    )
)
def blank_turn(facts: Facts) -> Iterator[Hit]:
    for step in () if lacks_content(facts) else facts.replies:
        message = facts.messages[step]
        if step == len(facts.messages) - 1 or message.tool_calls or message.reasoning or facts.text(step).strip():
            continue
        # With the agent's own words just before or after it, the user was not left waiting.
        covered = facts.authors[step + 1] in ("agent", "injected") or (step > 0 and facts.authors[step - 1] == "agent")
        yield Hit(step, "", "This turn of the agent's is blank.", recovered=covered, related=[step + 1])
