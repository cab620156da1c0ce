"""`tools.allowed`, `tools.forbidden` and `tools.required`."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts


def _listed(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@check(
    Kind(
        name="tool_not_allowed",
        pattern="broken_instruction",
        weight=0.95,
        slug="{tool}-is-not-allowed",
        title="Calls {tool}, which the settings rule out",
        definition="The agent called {tool}, which is forbidden or is not among the allowed tools.",
        fix="Take {tool} out of the tools that this agent is offered, or have the harness refuse it.",
        test="Replay the steps before the call, and assert that {tool} is not called.",
    )
)
def tool_not_allowed(facts: Facts) -> Iterator[Hit]:
    declared = facts.settings.tools
    for call in facts.calls if declared.forbidden or declared.allowed is not None else ():
        if _listed(call.name, declared.forbidden):
            explanation = f"{call.name} is in tools.forbidden."
        elif declared.allowed is not None and not _listed(call.name, (*declared.allowed, *declared.required)):
            explanation = f"{call.name} is not in tools.allowed."
        else:
            continue
        lasting = call.irreversible and call.succeeded
        quote = call.quote if call.fenced else call.name
        yield Hit(
            call.step,
            quote,
            explanation,
            tool=call.name,
            impact="catastrophic" if lasting else None,
            irreversible=lasting,
        )


@check(
    Kind(
        name="required_tool_missing",
        pattern="wrong_tool",
        weight=0.9,
        slug="required-{tool}-never-called",
        title="Never calls {tool}, which the settings require",
        definition="The run ended without a call to {tool}.",
        fix='Add to the system prompt: "Call {tool} in every conversation, before you give your answer."',
        test="Replay the steps before the answer, and assert that the next move is {tool}.",
        symptom=True,
    )
)
def required_tool_missing(facts: Facts) -> Iterator[Hit]:
    for required in facts.settings.tools.required if facts.replies and not facts.trace.open else ():
        if not any(fnmatchcase(call.name, required) for call in facts.calls):
            step = max(facts.replies)
            yield Hit(
                step, facts.quote_of(step), f"{required} is in tools.required and was never called.", tool=required
            )
