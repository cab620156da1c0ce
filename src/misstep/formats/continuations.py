"""Whether a logged conversation is unfinished, and the joining of model calls that each repeat the last."""

import re
from collections.abc import Iterator

from misstep.core.trace import Message, Trace, conversation_digest
from misstep.formats.reader import Found
from misstep.formats.usage import total_usage

_CONVERSATIONS_AT_ONCE = 1000
_ANNOUNCES_MORE = re.compile(
    r"(?::|\b(?:let me(?! know)|let's|i.ll|i will|i.m going to)\b[^\n]{0,200})\Z", re.IGNORECASE
)


class Continuations:
    """Holds each call back until it is clear that no later one continues it."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, int], Found] = {}
        self._copies: dict[str, set[int]] = {}
        self._by_response: dict[str, tuple[str, int]] = {}

    def add(
        self, found: Found, asked: int, response_id: str | None = None, follows: str | None = None
    ) -> Iterator[Found]:
        """`asked` is how many of its messages were the request. `follows` names a response that the server kept."""
        found = self._after_response(found, follows) if follows else self._after_history(found, asked)
        copies = self._copies.setdefault(key := conversation_digest(found.trace.messages), set())
        copies.add(copy := max(copies, default=0) + 1)
        self._held[key, copy] = found
        if response_id:
            self._by_response[response_id] = key, copy
        if len(self._by_response) > _CONVERSATIONS_AT_ONCE:
            del self._by_response[next(iter(self._by_response))]
        if len(self._held) > _CONVERSATIONS_AT_ONCE:
            yield self._take(*next(iter(self._held)))

    def rest(self) -> list[Found]:
        held, self._held, self._copies, self._by_response = self._held, {}, {}, {}
        return sorted(held.values(), key=lambda found: (found.file or "", found.line))

    def _after_history(self, found: Found, asked: int) -> Found:
        messages = found.trace.messages
        for length in earlier_ends(messages, asked):
            if (key := conversation_digest(messages[:length])) in self._copies:
                return _continued(self._take(key, min(self._copies[key])), found.trace, messages[length:])
        return found

    def _after_response(self, found: Found, follows: str) -> Found:
        place = self._by_response.pop(follows, None)
        if place is None or place not in self._held:
            found.trace.gaps += ["The earlier turns stayed on the provider's server."]
            return found
        news = [message for message in found.trace.messages if message.role != "system"]
        return _continued(self._take(*place), found.trace, news)

    def _take(self, key: str, copy: int) -> Found:
        self._copies[key].remove(copy)
        if not self._copies[key]:
            del self._copies[key]
        return self._held.pop((key, copy))


def earlier_ends(messages: list[Message], asked: int) -> list[int]:
    """The lengths that an earlier call may have had: it ended just before one of the model's turns, or with it."""
    lengths = range(min(asked, len(messages) - 1), 0, -1)
    return [length for length in lengths if "assistant" in (messages[length].role, messages[length - 1].role)]


def awaits_more(messages: list[Message]) -> bool:
    return bool(messages) and (messages[-1].role != "assistant" or bool(messages[-1].tool_calls))


def _continued(found: Found, later: Trace, news: list[Message]) -> Found:
    earlier = found.trace
    # Only the call that produced a message knows its tokens and why it stopped.
    later.messages = [*earlier.messages, *news]
    later.id, later.started_at = earlier.id, earlier.started_at or later.started_at
    later.tools, later.outcome = later.tools or earlier.tools, later.outcome or earlier.outcome
    later.gaps = list(dict.fromkeys([*earlier.gaps, *later.gaps]))
    later.usage = total_usage((earlier.usage, later.usage))
    return found._replace(trace=later)


def stops_mid_turn(messages: list[Message]) -> bool:
    last = next((message for message in reversed(messages) if not message.mark and message.role != "system"), None)
    if last is None or last.role != "assistant" or last.tool_calls or last.finish_reason == "tool_use":
        return True
    # Thinking is logged before the text, and text before the calls. Many versions never say that a response has ended.
    if not last.content:
        return bool(last.reasoning) or not last.finish_reason
    return not last.finish_reason and bool(_ANNOUNCES_MORE.search(last.content.rstrip()[-300:]))
