"""The agent's tool spans as steps of a Coval transcript, which often has only what was said."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from misstep.core.trace import Message, ToolCall
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_number, as_text, first, is_true
from misstep.formats.reader import MISSHAPEN
from misstep.formats.readers.otel.conventions import interpret
from misstep.formats.readers.otel.envelopes import RawSpan
from misstep.formats.readers.voice.coval_spans import NANOSECONDS, heard_in, letters

_TOOL_SPANS = ("llm_tool_call", "tool_call")
_UNPLACED = "The spans do not show in which turn each tool was called."


class Use(NamedTuple):
    call: ToolCall
    arguments: Any
    result: Any
    error: str | None
    start: int


def uses_in(spans: Sequence[RawSpan]) -> list[Use]:
    """Under Coval's own names, or in any convention that OpenTelemetry files are read in."""
    uses: dict[object, Use] = {}
    for number, raw in enumerate(spans):
        try:
            span, attributes = interpret(raw), raw.attributes
        except MISSHAPEN:
            continue
        if raw.name not in _TOOL_SPANS and span.kind != "tool":
            continue
        name = first(attributes, "function.name", "tool.name") or span.name
        arguments = first(attributes, "function.arguments", "tool.arguments") or span.input
        call_id = first(attributes, "tool_call_id", "tool.call_id") or span.call_id or raw.id or f"span-{number}"
        result = first(attributes, "function.result", "tool.result") or span.output
        failed = is_true(attributes.get("tool.error")) or str(attributes.get("tool.result.success")).lower() == "false"
        error = (as_text(attributes.get("error.message")) or raw.error or "error") if failed or raw.error else None
        # Coval keeps every copy of a span that was sent twice.
        uses[raw.id or number] = Use(make_call(call_id, name, arguments), arguments, result, error, raw.start or 0)
    return list(uses.values())


def with_uses(messages: list[Message], uses: list[Use], spans: Sequence[RawSpan]) -> tuple[list[Message], list[str]]:
    """The messages with a step for each call that they lack, and any gap in what is known of their order."""
    messages, uses = _with_known_calls_answered(messages, uses)
    added: dict[int, list[Message]] = defaultdict(list)
    replies = [step for step, message in enumerate(messages) if message.role == "assistant"]
    places = [_place_of(use, messages, spans) for use in uses]
    for use, place in zip(uses, places, strict=True):
        place = max(replies, default=len(messages)) if place is None else place
        added[place] += [Message("assistant", None, tool_calls=[use.call]), *_result(use, use.call)]
    steps = [each for step, message in enumerate(messages) for each in (*added[step], message)]
    return steps + added[len(messages)], [_UNPLACED] * (None in places)


def _result(use: Use, call: ToolCall) -> list[Message]:
    """A span that ended well need not hold the result. An empty one in its place would read as nothing found."""
    text = use.error or as_text(use.result)
    return [Message("tool", text, call.function.name, tool_call_id=call.id, is_error=bool(use.error))] * bool(text)


def _with_known_calls_answered(messages: list[Message], uses: list[Use]) -> tuple[list[Message], list[Use]]:
    """Only its span may say that a call in the transcript failed. Also returns the uses that match no call."""
    left = list(uses)
    added: dict[int, list[Message]] = defaultdict(list)
    answered: set[int] = set()
    for step, call in [(step, call) for step, message in enumerate(messages) for call in message.tool_calls]:
        named = [use for use in left if use.call.function.name == call.function.name]
        if not (use := next((use for use in named if use.call.id == call.id), next(iter(named), None))):
            continue
        left.remove(use)
        following = takewhile(lambda at: messages[at].role == "tool", range(step + 1, len(messages)))
        if (at := next((at for at in following if at not in answered and _answers(messages[at], call)), None)) is None:
            added[step] += _result(use, call)
        else:
            answered.add(at)
            messages[at].is_error |= bool(use.error)
    return [each for step, message in enumerate(messages) for each in (message, *added[step])], left


def _answers(result: Message, call: ToolCall) -> bool:
    return result.tool_call_id == call.id if result.tool_call_id else result.name in (None, call.function.name)


def _place_of(use: Use, messages: list[Message], spans: Sequence[RawSpan]) -> int | None:
    """The step that it comes before. The spans' clock is not the transcript's, so the words heard count for most."""
    asked = [step for step, message in enumerate(messages) if message.role == "user" and not message.mark]
    turn = _turn_heard(use, [letters(messages[step].content) for step in asked], spans)
    if turn is None and (place := _place_by_time(use, messages, spans)) is not None:
        return place
    if turn is None and len(asked) != 1:
        return None
    start = asked[turn or 0] + 1 if turn != -1 else 0
    end = next((step for step in asked if step >= start), len(messages))
    # The turn's last reply may rest on the call. Any before that, such as "One moment", cannot be told from it.
    return max((step for step in range(start, end) if messages[step].role == "assistant"), default=end)


def _turn_heard(use: Use, said: list[str], spans: Sequence[RawSpan]) -> int | None:
    """Which of the caller's turns was the last to be recognised before it, or -1 for none yet."""
    recognised = [span for span in spans if span.name == "stt"]
    heard = [heard_in(span) for span in recognised]
    if not recognised or not use.start:
        return None
    last = bisect_right([span.start or 0 for span in recognised], use.start) - 1
    if last >= 0 and (words := heard[last]):
        # Recognition may split one turn into several spans.
        holding = [turn for turn, text in enumerate(said) if text.endswith(words)]
        if len(holding) == heard.count(words):
            return holding[heard[:last].count(words)]
    return last if len(heard) == len(said) else None


def _place_by_time(use: Use, messages: list[Message], spans: Sequence[RawSpan]) -> int | None:
    """Both clocks are taken to start with the call, where a span covers all of it."""
    began = next((span.start for span in spans if span.name == "conversation"), None)
    ends = [as_number(first(message.metadata, "end", "start")) for message in messages]
    if not (began and use.start) or None in ends:
        return None
    offset = (use.start - began) / NANOSECONDS
    place = next((step for step, end in enumerate(ends) if (end or 0) > offset), len(messages))
    # The caller's words may be logged as ending a moment after the agent has acted on them.
    return place + (place < len(messages) and messages[place].role == "user" and _has_begun(messages[place], offset))


def _has_begun(message: Message, offset: float) -> bool:
    return (as_number(message.metadata.get("start")) or 0) < offset
