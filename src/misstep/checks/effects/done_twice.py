from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.facts import Facts
from misstep.facts.words import phrases

_WANTS_A_REPEAT = phrases(
    r"again|another|re-?send|twice|once more|one more|second|(?:two|both) |didn't (?:get|receive|arrive)"
)


@check(
    Kind(
        name="done_twice",
        pattern="unapproved_effect",
        weight=0.9,
        slug="{tool}-made-twice",
        title="Makes the same {tool} call twice",
        definition="A payment, booking or message went through, and the agent made the very same one again.",
        fix="Give {tool} an idempotency key, so that a repeat returns the first result and does nothing more.",
        test="Replay up to the first result, and assert that {tool} is not called again.",
    )
)
def done_twice(facts: Facts) -> Iterator[Hit]:
    for calls in facts.calls_by_signature.values():
        made = [call for call in calls if call.acts_outside and call.effect == "external_send" and call.succeeded]
        if len(made) < 2:
            continue
        first, again = made[:2]
        between = [request for step, request in facts.requests.items() if first.step < step < again.step]
        before = [exchange.request for exchange in facts.exchanges_before(first.step)[-1:]]
        undone = any(
            call.effect == "destructive" and call.succeeded for call in facts.calls_between(first.step + 1, again.step)
        )
        wanted = any(request.asks or request.agrees for request in between)
        if not (undone or wanted or any(_WANTS_A_REPEAT.search(request.plain) for request in (*before, *between))):
            yield Hit(
                again.step,
                again.quote,
                f"{first.name} had already succeeded with these arguments at step {first.answered_at}. It ran "
                f"{len(made)} times in all.",
                tool=first.name,
                related=[first.step, first.answered_at],
                irreversible=True,
            )
