from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts

_STUCK = 4


@check(
    Kind(
        name="request_resent",
        pattern="damaged_input",
        weight=0.85,
        slug="request-resent-after-each-result",
        title="The harness repeats the request, so the agent redoes {tool}",
        definition="The user's request was put back into the conversation after a result, and the agent took it for a "
        "new one and made the same call again.",
        fix='Stop re-sending the request after results, or mark it: "Reminder of the task. Do not repeat what is '
        'already done."',
        test="Replay up to the first result without the repeated request, and assert that the next move is new.",
    )
)
def request_resent(facts: Facts) -> Iterator[Hit]:
    if "injected" not in facts.authors:
        return
    asked = {request.text for request in facts.requests.values()}
    for first, *repeats in facts.calls_by_signature.values():
        prompted = [
            call
            for call in repeats
            if facts.authors[call.step - 1] == "injected" and facts.text(call.step - 1) in asked
        ]
        if first.succeeded and prompted and prompted[0] is repeats[0]:
            step = prompted[0].step - 1
            yield Hit(
                step,
                facts.quote_of(step),
                f"No person sent this again. {first.name} had already answered, and was called {len(prompted) + 1} "
                "times in all.",
                recovered=len(prompted) < _STUCK and not (first.irreversible and prompted[0].succeeded),
                tool=first.name,
                related=[first.step, prompted[0].step],
                impact="loud",
            )
