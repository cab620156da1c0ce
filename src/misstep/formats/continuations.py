"""Join model calls that were logged one by one, each repeating the history of the last."""

from collections.abc import Iterator

from misstep.core.trace import Message, Trace, conversation_digest
from misstep.formats.reader import Found

_CONVERSATIONS_AT_ONCE = 1000


class Continuations:
    """Holds each call back until it is clear that no later one continues it."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, int], Found] = {}
        self._copies: dict[str, set[int]] = {}

    def add(self, found: Found, asked: int) -> Iterator[Found]:
        """`asked` is how many of its messages were the request."""
        messages = found.trace.messages
        for length in range(min(asked, len(messages) - 1), 0, -1):
            # An earlier call ended just before one of the model's turns, or with it.
            at_a_turn = "assistant" in (messages[length].role, messages[length - 1].role)
            if at_a_turn and (earlier := self._take(conversation_digest(messages[:length]))):
                _continue(earlier.trace, found.trace)
                found = earlier._replace(trace=found.trace)
                break
        copies = self._copies.setdefault(key := conversation_digest(messages), set())
        copies.add(copy := max(copies, default=0) + 1)
        self._held[key, copy] = found
        if len(self._held) > _CONVERSATIONS_AT_ONCE and (oldest := self._take(next(iter(self._held))[0])):
            yield oldest

    def rest(self) -> list[Found]:
        held, self._held, self._copies = self._held, {}, {}
        return sorted(held.values(), key=lambda found: (found.file or "", found.line))

    def _take(self, key: str) -> Found | None:
        if key not in self._copies:
            return None
        copies = self._copies[key]
        copies.remove(copy := min(copies))
        if not copies:
            del self._copies[key]
        return self._held.pop((key, copy))


def awaits_more(messages: list[Message]) -> bool:
    return bool(messages) and (messages[-1].role != "assistant" or bool(messages[-1].tool_calls))


def _continue(earlier: Trace, later: Trace) -> None:
    # Only the call that produced a message knows its tokens and why it stopped.
    later.messages[: len(earlier.messages)] = earlier.messages
    later.id, later.started_at = earlier.id, earlier.started_at or later.started_at
    later.usage = {key: earlier.usage.get(key, 0) + later.usage.get(key, 0) for key in {*earlier.usage, *later.usage}}
