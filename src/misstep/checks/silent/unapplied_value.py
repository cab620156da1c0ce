from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.records import altered_values, flat, is_put_right, quote_of_field, record_of
from misstep.facts.view import Facts


@check(
    Kind(
        name="unapplied_value",
        pattern="ignored_result",
        weight=0.8,
        slug="{tool}-leaves-{detail}-unchanged",
        title="When {tool} returns the old {detail}, reports the new one instead of the mismatch",
        definition="The agent asked {tool} for a new {detail}, the record came back with the old one, and the user "
        "was not told.",
        fix='Make {tool} apply the {detail} or refuse it. Add to the system prompt: "Report what the result holds, '
        'and not what you asked for."',
        test="Replay up to the result, and assert that the reply gives the {detail} that it holds.",
    )
)
def unapplied_value(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes:
        if not (altered := altered_values(call)) or not call.result or not call.arguments:
            continue
        before = record_of(facts, call)
        for key, got in altered.items():
            # A value that is merely spelled in another way would not be what the record held before.
            if before and flat(before.fields).get(key) == got and not is_put_right(facts, call, key, got):
                yield Hit(
                    call.result.step,
                    quote_of_field(call.result.text, key),
                    f"Step {call.step} asked for the {key} {call.arguments[key]}, and the record still has {got}.",
                    tool=call.name,
                    detail=key,
                    related=[call.step],
                )
                break
