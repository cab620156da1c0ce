"""A trace's steps, folded for reading."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from misstep.core.finding import Evidence
from misstep.core.quotes import has_escapes, unescaped
from misstep.core.text import printable
from misstep.core.trace import Message, Trace

_LENGTHS = {"system": 160, "tool": 320, "user": 700, "assistant": 700}
_CALL_LENGTH = 320
_EVIDENCE_LENGTH = 1400
_CHARACTERS_PER_LINE = 50


class Passage(NamedTuple):
    """Some of a step's text. `quoted` is the part that is evidence."""

    before: str
    quoted: str = ""
    after: str = ""
    call: str | None = None
    """The tool's name, where the text is a call's arguments."""


class Step(NamedTuple):
    number: int
    speaker: str
    is_error: bool
    passages: list[Passage]
    skipped_before: int


def steps_of(trace: Trace, shown: Collection[int], quotes: dict[int, str], *, full: bool = False) -> Iterator[Step]:
    """`quotes` has the steps that are evidence, with the words to mark in each, if any."""
    previous = -1
    for number in sorted(number for number in set(shown) if 0 <= number < len(trace.messages)):
        message, quote = trace.messages[number], quotes.get(number, "")
        length = _EVIDENCE_LENGTH if number in quotes else _LENGTHS[message.role]
        passages = [_fold(message.content, quote, None if full else length)] if message.content else []
        for call in message.tool_calls:
            passage = _fold(call.function.arguments, quote, None if full else _CALL_LENGTH)
            passages.append(passage._replace(call=printable(call.function.name)))
        yield Step(number, speaker_of(message), message.is_error, passages, number - previous - 1)
        previous = number


def context_of(evidence: Evidence, trace: Trace) -> list[Step]:
    """The request, and the steps around those that the evidence cites."""
    requests = [step for step, message in enumerate(trace.messages[: evidence.step]) if message.role == "user"]
    related = [
        near
        for step in evidence.related_steps
        for near in (step, step - 1)
        if near == step or trace.messages[step].role == "tool"
    ]
    shown = [*requests[:1], *related, evidence.step, evidence.step + 1]
    shown += [evidence.step - 1] if evidence.step > 1 else []
    return list(steps_of(trace, shown, dict.fromkeys(evidence.related_steps, "") | {evidence.step: evidence.quote}))


def speaker_of(message: Message) -> str:
    role = message.mark or {"assistant": "agent", "tool": "result"}.get(message.role, message.role)
    return printable(message.subagent or (message.name if message.role != "tool" else None) or role)


def _fold(text: str, quote: str, length: int | None) -> Passage:
    text, quote = map(unescaped, (text, quote)) if has_escapes(text) else (text, quote)
    text = text.strip()
    start = text.find(quote) if quote else -1
    if start < 0:
        return Passage(printable(_head(text, length)))
    before, after = text[:start], text[start + len(quote) :]
    if length and len(before) > length // 2:
        before = f"[{len(before) - length // 2:,} characters] … {before[-(length // 2) :]}"
    return Passage(printable(before), printable(quote), printable(_head(after, length and length // 2)))


def _head(text: str, length: int | None) -> str:
    kept = text if length is None else "\n".join(text[:length].split("\n")[: length // _CHARACTERS_PER_LINE])
    # A note that is longer than what it hides saves nothing.
    return text if len(text) - len(kept) < 30 else f"{kept} … [{len(text) - len(kept):,} more characters]"
