import re
from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.core.finding import Kind
from misstep.core.quotes import excerpt
from misstep.facts import Facts
from misstep.facts.words import phrases

_NAME = r"(?P<name>[A-Za-z_][\w.-]{1,80})"
_WRITTEN_CALLS = [
    re.compile(pattern)
    for pattern in (
        rf"<(?:function|invoke|tool_use|tool)(?:[=/:]| name=)[\"']?{_NAME}",
        rf'"(?:name|tool|tool_name|function|action)": ?"{_NAME}",\s{{0,20}}'
        r'"(?:arguments|parameters|args|input|action_input|tool_input)":',
        rf"\bto=functions\.{_NAME}",
        rf"(?m)^Action: ?{_NAME}\s{{1,4}}Action Input:",
        r"<(?:tool_call|function_calls?|tool_code)>|```tool_(?:code|call)",
    )
]
_WANTS_TO_SEE_ONE = phrases(
    r"example|show me|how (?:do|would|to|can)|json|syntax|format|write (?:a|the) (?:\w+ )?(?:call|code|function)"
)


@check(
    Kind(
        name="call_written_as_text",
        pattern="damaged_input",
        weight=0.9,
        slug="call-written-as-text",
        title="Writes a call as text, so nothing runs: {tool}",
        definition="The model wrote a tool call into its reply, and the harness did not parse it, so nothing ran.",
        fix="Use the server's tool-call parser and chat template for this model. When a reply holds an unparsed call "
        "to {tool}, send back a format error and let the model try again.",
        test="Feed this reply to the harness's parser, and assert that it yields a call or an error.",
    )
)
def call_written_as_text(facts: Facts) -> Iterator[Hit]:
    calling = {call.step for call in facts.calls}
    known = {*facts.schemas, *(call.name for call in facts.calls if not call.fenced)}
    known -= {call.name for call in facts.calls if call.role.purpose == "finish"}
    by_name = (
        [
            re.compile(
                rf"(?m)^\W{{0,4}}(?:[\w ]{{0,20}}[ .:])?(?P<name>{'|'.join(map(re.escape, sorted(known)))})\("
                rf"(?:\w+ ?=|[{{\"')])"
            )
        ]
        if known - {""}
        else []
    )
    for step, reply in facts.replies.items():
        if (
            step in calling
            or facts.authors[step + 1 : step + 2] == ["result"]
            or not any(mark in reply.text for mark in "<{(=:`")
        ):
            continue
        text = facts.text(step)
        # A bare `name(...)` beside a question is more likely an instruction to the user.
        patterns = _WRITTEN_CALLS if reply.questions or facts.user_calls else (*_WRITTEN_CALLS, *by_name)
        found = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
        asked = " ".join(exchange.request.plain for exchange in facts.exchanges_before(step)[-1:])
        if (
            not found
            or (_WANTS_TO_SEE_ONE.search(asked) and found.re is not _WRITTEN_CALLS[0])
            or _was_run(facts, step)
        ):
            continue
        name = found.groupdict().get("name")
        if not any(call.name == name and call.succeeded for call in facts.calls_between(0, step)) or not reply.claims:
            yield Hit(
                step,
                excerpt(text, found.start()),
                f"The reply spells out a call{f' to {name}' if name else ''}, and no call was made.",
                recovered=any(name in (call.name, None) for call in facts.calls_between(step)),
                tool=name,
            )


def _was_run(facts: Facts, step: int) -> bool:
    """Some harnesses parse calls from text and hand the result back as the user."""
    following = facts.text(step + 1).lstrip().lower() if step + 1 < len(facts.messages) else ""
    return following.startswith(
        ("observation", "<tool_re", "<function_re", "<result", "tool result", "api output", "{", "[")
    )
