import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.effects import tool_of
from misstep.facts.speech.replies import Reply
from misstep.facts.text.guarded import Guarded
from misstep.facts.text.words import phrases
from misstep.facts.view import Facts

_NAME = r"(?P<name>[A-Za-z_][\w.-]{1,80})"
_TAGGED_CALL = Guarded(rf"<(?:function|invoke|tool_use|tool)(?:[=/:]| name=)[\"']?{_NAME}", needs="<")
_WRITTEN_CALLS = (
    _TAGGED_CALL,
    Guarded(
        rf'"(?:name|tool|tool_name|function|action)": ?"{_NAME}",\s{{0,20}}'
        r'"(?:arguments|parameters|args|input|action_input|tool_input)":',
        needs='":',
    ),
    Guarded(rf"\bto=functions\.{_NAME}", needs="to=functions"),
    Guarded(rf"(?m)^Action: ?{_NAME}\s{{1,4}}Action Input:", needs="Action:"),
    Guarded(r"<(?:tool_call|function_calls?|tool_code)>|```tool_(?:code|call)", needs="<|```tool_"),
)
_ARGUMENTS = r"""\((?:\w+ ?=|[{"')])"""
_OPENS_ARGUMENTS = re.compile(_ARGUMENTS)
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
    for reply in facts.said.items:
        step, text = reply.step, facts.text(reply.step)
        found = _call_in(facts, reply)
        if not found or facts.called.count(step, step + 1) or facts.authors[step + 1 : step + 2] == ["result"]:
            continue
        request = facts.asked.last(0, step)
        is_an_example = request and _WANTS_TO_SEE_ONE.search(request.plain) and found.re is not _TAGGED_CALL.compiled
        if is_an_example or _was_run(facts, step) or not any(mark in reply.text for mark in "<{(=:`"):
            continue
        name = found.groupdict().get("name")
        if not facts.succeeded.having(tool_of, name).count(0, step) or not reply.claims:
            yield Hit(
                step,
                excerpt(text, found.start()),
                f"The reply spells out a call{f' to {name}' if name else ''}, and no call was made.",
                recovered=bool((facts.called.having(tool_of, name) if name else facts.called).count(step)),
                tool=name,
            )


def _call_in(facts: Facts, reply: Reply) -> re.Match[str] | None:
    text = facts.text(reply.step)
    for pattern in _WRITTEN_CALLS:
        if found := pattern.search(text):
            return found
    # A bare `name(...)` beside a question is more likely an instruction to the user.
    if facts.user_calls or not _OPENS_ARGUMENTS.search(text) or not (by_name := facts.once(_call_by_name)):
        return None
    found = by_name.search(text)
    return found if found and not reply.asks_anything else None


def _call_by_name(facts: Facts) -> re.Pattern[str] | None:
    known = {*facts.schemas, *(call.name for call in facts.calls if not call.fenced)}
    known -= {call.name for call in facts.calls if call.role.purpose == "finish"}
    names = "|".join(map(re.escape, sorted(known)))
    return re.compile(rf"(?m)^\W{{0,4}}(?:[\w ]{{0,20}}[ .:])?(?P<name>{names}){_ARGUMENTS}") if names else None


def _was_run(facts: Facts, step: int) -> bool:
    """Some harnesses parse calls from text and hand the result back as the user."""
    following = facts.text(step + 1).lstrip().lower() if step + 1 < len(facts.messages) else ""
    return following.startswith(
        ("observation", "<tool_re", "<function_re", "<result", "tool result", "api output", "{", "[")
    )
