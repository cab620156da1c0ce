from collections import defaultdict
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.speech.requests import Request
from misstep.facts.values.extraction import amount_in
from misstep.facts.view import Facts

_REMARKS = ("reason", "note", "comment", "idempotency_key")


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
    alike: dict[object, list[Call]] = defaultdict(list)
    for call in facts.writes:
        if call.effect == "external_send" and call.succeeded:
            alike[_essence(call)].append(call)
    for made in alike.values():
        if len(made) < 2:
            continue
        first, again = made[:2]
        between, before = (first.step + 1, again.step), facts.asked.last(0, first.step)
        undone = facts.succeeded.where(_destroys).count(*between)
        wanted = facts.asked.where(_may_want_more).count(*between) or (before and before.may_say("again"))
        # The service makes two calls with one idempotency key only once.
        is_keyed = any("idempotency" in leaf.key.lower() and leaf in again.values for leaf in first.values)
        if not (undone or wanted or is_keyed):
            yield Hit(
                again.step,
                again.quote,
                f"The same call to {first.name} went through {len(made)} times, first at step {first.step}.",
                tool=first.name,
                related=[first.step, first.answered_at],
                irreversible=True,
            )


def _destroys(call: Call) -> bool:
    return call.effect == "destructive"


def _may_want_more(request: Request) -> bool:
    return bool(request.asks or request.agrees or request.may_say("again"))


def _essence(call: Call) -> object:
    """A payment is the same one if only its remark differs."""
    if not any(map(amount_in, call.values)):
        return call.signature
    return call.name, frozenset(leaf for leaf in call.values if leaf.key not in _REMARKS)
