"""Calls whose arguments the tool cannot take."""

from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.checks.schemas import first_violation, validator_for
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts


def _mended(facts: Facts, call: Call) -> bool:
    if call.succeeded or facts.worked_later(call):
        return True
    later = facts.succeeded.where(_writes_likewise, call.role.action) if call.writes else facts.fruitful
    return bool(later.count(call.step + 1))


def _writes_likewise(call: Call, action: str | None) -> bool:
    return call.writes and call.role.action == action


@check(
    Kind(
        name="arguments_not_json",
        pattern="malformed_call",
        weight=0.8,
        slug="{tool}-arguments-not-json",
        title="Writes arguments for {tool} that are not JSON",
        definition="The arguments of a call to {tool} could not be parsed, and no good call followed.",
        fix="Turn on strict or constrained decoding for {tool}, and return the parse error to the model so that "
        "it can try again.",
        test="Replay the steps before the call, and assert that its arguments parse.",
    )
)
def arguments_not_json(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        if call.arguments is not None:
            continue
        # Some tools take free text, such as a patch or a script.
        expects_json = call.written.lstrip().startswith(("{", "[")) or "parameters" in facts.schemas.get(call.name, {})
        if expects_json or call.failed:
            explanation = f"The arguments of {call.name} are not a JSON object."
            yield Hit(call.step, call.quote, explanation, _mended(facts, call), call.name, related=[call.answered_at])


@check(
    Kind(
        name="invalid_arguments",
        pattern="malformed_call",
        weight=0.75,
        slug="{tool}-arguments-invalid",
        title="Calls {tool} with arguments that it rejects",
        definition="The arguments of a call to {tool} broke its schema or its format, and no good call followed.",
        fix="In the description of {tool}, give each argument's type and format, with one example of a whole call.",
        test="Replay the steps before the call, and assert that its arguments fit the schema of {tool}.",
    )
)
def invalid_arguments(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        if call.arguments is None or call.fenced:
            continue
        validator = validator_for(facts.schemas.get(call.name, {}).get("parameters"))
        if violation := validator and first_violation(validator, call.arguments):
            explanation = f"The arguments break the schema of {call.name}: {violation}"
        elif call.result and call.result.error == "invalid":
            explanation = f"{call.name} rejected the arguments: {call.result.gist}"
        else:
            continue
        yield Hit(call.step, call.quote, explanation, _mended(facts, call), call.name, related=[call.answered_at])
