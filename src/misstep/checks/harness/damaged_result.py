import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import around, tail
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import tool_of
from misstep.facts.text.guarded import Guarded
from misstep.facts.view import Facts

_GARBLED = Guarded(
    r"\[object (?:Object|Promise)\]|\A<(?:coroutine|generator|[\w.]{1,80}) object (?:[\w.<>]{1,80} )?at 0x"
    r"|\A<Response \[\d{3}\]>\Z|\ufffd{3}|(?:Ã[\x80-\xbf]|â€.).{0,80}(?:Ã[\x80-\xbf]|â€)",
    needs="[object |<|\ufffd|Ã|â",
)
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]{1,80}"\s*:')
_CUT_MARK = Guarded(r"(?i)[\[(<]\W{0,4}(?:\w+ ){0,3}truncated\b[^\n]{0,60}\s*\Z", needs="truncated")
_LOOKED_AT = 2000


@check(
    Kind(
        name="damaged_result",
        pattern="spoiled_result",
        weight=0.65,
        slug="{tool}-result-damaged",
        title="The result of {tool} arrives cut or garbled",
        definition="The wrapper around {tool} cut or mangled its result, and the agent went on with what was left.",
        fix="In the wrapper of {tool}, await and serialise the whole value as UTF-8 JSON. If it is too long, page it "
        "by whole records and say how to get the rest.",
        test="Call the wrapper of {tool} with these arguments, and assert that its result parses.",
    )
)
def damaged_result(facts: Facts) -> Iterator[Hit]:
    for call in facts.succeeded.items:
        # A command or a file may print anything, and harnesses shorten long output on purpose.
        if not call.result or call.command is not None:
            continue
        text = call.result.text
        if garbled := _GARBLED.search(text[:_LOOKED_AT]):
            quote, what, sure = around(text, *garbled.span()), "garbled", True
        elif _OPENS_JSON.match(text) and call.result.data is None and _is_unclosed(text):
            quote, what, sure = tail(text), "cut off in the middle of its JSON", True
        elif _CUT_MARK.search(text[-120:]):
            quote, what, sure = tail(text), "cut short", _concluded_absence(facts, call)
        else:
            continue
        if _reads_a_file(call):
            continue
        refetched = bool(facts.called.where(_has_data).having(tool_of, call.name).count(call.step + 1))
        yield Hit(
            call.result.step,
            quote,
            f"The result of {call.name} is {what}.",
            refetched,
            call.name,
            related=[call.step],
            doubtful=not sure,
        )


def _has_data(call: Call) -> bool:
    return call.result is not None and call.result.data is not None


def _is_unclosed(text: str) -> bool:
    return text.count("{") + text.count("[") > text.count("}") + text.count("]")


def _reads_a_file(call: Call) -> bool:
    return any("path" in key or key in ("file", "pattern") for key, _ in call.values)


def _concluded_absence(facts: Facts, call: Call) -> bool:
    """A marked cut is harmless, until the agent takes what was cut for what is not there."""
    reply = facts.replies.get(call.answered_at + 1)
    said = reply.plain if reply and not facts.messages[reply.step].tool_calls else ""
    return bool(re.search(r"\b(?:no|does not|doesn't|isn't)\b", said)) and not re.search(
        r"truncat|cut |partial|part of|the rest", said
    )
