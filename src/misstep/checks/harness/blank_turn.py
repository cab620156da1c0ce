from collections.abc import Iterator

from misstep.checks.gaps import lacks_content
from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts


@check(
    Kind(
        name="blank_turn",
        pattern="damaged_input",
        weight=0.55,
        slug="blank-turn-in-history",
        title="A blank turn stands in the conversation",
        definition="A turn has no text and no call, so the other side got nothing and the model later read the gap.",
        fix="Find where the turn's text or calls are dropped when it is saved. Never send or store an empty turn: "
        "call the model again.",
        test="Assert that every stored assistant message has text or a tool call.",
    )
)
def blank_turn(facts: Facts) -> Iterator[Hit]:
    for step, reply in () if lacks_content(facts) else facts.replies.items():
        if reply.parts:
            continue
        message = facts.messages[step]
        if step == len(facts.messages) - 1 or message.tool_calls or message.reasoning or facts.text(step).strip():
            continue
        # With the agent's own words just before or after it, the user was not left waiting.
        covered = facts.authors[step + 1] in ("agent", "injected") or (step > 0 and facts.authors[step - 1] == "agent")
        yield Hit(step, "", "This turn of the agent's is blank.", recovered=covered, related=[step + 1])
    unheard = [
        step for step in facts.steps_by("user") if step not in facts.requests and not facts.messages[step].tool_calls
    ]
    # One silence may be the caller's own.
    if len(unheard) > 1 and not lacks_content(facts):
        yield Hit(unheard[0], "", f"{len(unheard)} of the user's turns reached the agent blank.", related=unheard[1:2])
