"""A conversation as the app shows it. Nothing here knows what the machine thinks of the run."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from misstep.core import jsontext
from misstep.core.masking.gate import mask
from misstep.core.masking.keys import names_a_secret
from misstep.core.trace import Message, Trace
from misstep.modes import speaker_of

STEPS_PER_PAGE = 150

# Characters, and then lines.
_SHOWN = {"system": (400, 4), "tool": (700, 9), "user": (2500, 30), "assistant": (2500, 30), "call": (900, 14)}
_WORTH_FOLDING = 120
# Masked with the part that is shown, so that no secret is cut in two and left unrecognised.
_MARGIN = 4000
_DEEPEST = 12
_LONGEST_INLINE_LIST = 80


class Block(NamedTuple):
    kind: str
    """`speech`, `data` or `reasoning`."""
    before: str
    quoted: str
    after: str
    hidden: int
    call: str | None = None


class Turn(NamedTuple):
    number: int
    role: str
    speaker: str
    is_error: bool
    blocks: list[Block]


class Window(NamedTuple):
    turns: list[Turn]
    start: int
    end: int
    total: int


def window_of(trace: Trace, start: int | None, end: int | None, focus: int, quotes: Mapping[int, str]) -> Window:
    """From `start` or up to `end`, or else around the step in focus. `quotes` has words to mark, by step."""
    total = len(trace.messages)
    if start is None:
        last = total if end is None else end
        start = max(0, min(focus - STEPS_PER_PAGE // 3 if end is None else last, last - STEPS_PER_PAGE))
    stop = min(total, start + STEPS_PER_PAGE, total if end is None else end)
    return Window([turn_of(trace, n, quotes.get(n, "")) for n in range(start, stop)], start, stop, total)


def turn_of(trace: Trace, number: int, quote: str = "", *, whole: bool = False) -> Turn:
    message = trace.messages[number]
    blocks = [
        _block(kind, text, mask(quote), None if whole else limits)._replace(call=call)
        for kind, text, limits, call in _parts(message)
    ]
    return Turn(number, "system" if message.mark else message.role, speaker_of(message), message.is_error, blocks)


def readable(text: str) -> str | None:
    """JSON as an indented outline, with its strings unescaped. None for any other text.

    >>> print(readable('{"order": {"id": "A-1", "items": [1, 2]}, "notes": [{"by": "Ana", "paid": true}]}'))
    order:
      id: A-1
      items: [1, 2]
    notes:
      - by: Ana
        paid: true
    """
    data = jsontext.literal_or_none(text)
    return "\n".join(_outline(data, 0)) if data else None


def _parts(message: Message) -> Iterator[tuple[str, str, tuple[int, int], str | None]]:
    if message.reasoning:
        yield "reasoning", message.reasoning, _SHOWN["system"], None
    if content := (message.content or "").strip():
        outline, limits = readable(content), _SHOWN["system" if message.mark else message.role]
        yield "data" if outline or message.role == "tool" else "speech", outline or content, limits, None
    for call in message.tool_calls:
        written = call.function.arguments
        yield "data", readable(written) or (written if written.strip("{} ") else ""), _SHOWN["call"], call.function.name


def _block(kind: str, text: str, quote: str, limits: tuple[int, int] | None) -> Block:
    length, lines = limits or (len(text), len(text))
    safe = mask(text[: length + _MARGIN])
    head = "\n".join(safe[:length].split("\n")[:lines]).rstrip() if limits else safe
    if (hidden := max(len(text) - length - _MARGIN, 0) + len(safe) - len(head)) < _WORTH_FOLDING:
        head, hidden = safe, 0
    return Block(kind, *(head.partition(quote) if quote else (head, "", "")), hidden)


def _outline(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, dict) and value and depth < _DEEPEST:
        for key, item in value.items():
            first, *rest = ["[secret]"] if isinstance(item, str) and names_a_secret(key) else _outline(item, depth + 1)
            is_inline = not rest and not (item and isinstance(item, dict)) and not first.startswith("- ")
            yield from [f"{key}: {first}"] if is_inline else (f"{key}:", *(f"  {line}" for line in (first, *rest)))
    elif isinstance(value, list) and depth < _DEEPEST and not _is_short_list(value):
        for item in value:
            first, *rest = _outline(item, depth + 1)
            yield from (f"- {first}", *(f"  {line}" for line in rest))
    else:
        # A string keeps its quotes where it could be taken for a number or for nothing.
        is_plain = isinstance(value, str) and value.strip() and not _looks_like_a_literal(value)
        yield from value.rstrip().split("\n") if is_plain else [jsontext.dumps(value)]


def _is_short_list(items: list[Any]) -> bool:
    is_flat = not any(isinstance(item, dict | list) for item in items)
    return is_flat and len(jsontext.dumps(items[:_LONGEST_INLINE_LIST])) <= _LONGEST_INLINE_LIST


def _looks_like_a_literal(text: str) -> bool:
    return text in ("true", "false", "null") or text.removeprefix("-").replace(".", "", 1).isdecimal()
