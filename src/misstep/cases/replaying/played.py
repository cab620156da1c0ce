"""A case's input followed by what a target did, read as one run."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec

from misstep.cases.case import Chat, Input
from misstep.core.settings import Settings
from misstep.core.trace import Message, Trace
from misstep.facts.calls.call import Call
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.turns import spoken
from misstep.facts.view import Facts
from misstep.formats import read_messages, read_tools

_NO_WORK = ("handoff", "finish", "plan", "wait")


class Played:
    def __init__(self, given: Input, added: Chat, settings: Settings) -> None:
        before = read_messages(given.messages)
        self.start = len(before)
        self.trace = Trace(messages=before + (read_messages(added) if added else []), tools=read_tools(given.tools))
        self.facts = Facts(self.trace, settings)

    @cached_property
    def calls(self) -> list[Call]:
        return self.facts.calls_between(self.start)

    @cached_property
    def work(self) -> list[Call]:
        """Without the calls that only hand over, plan, wait or finish, or that ask again what is already known."""
        known = {call.signature for call in self.facts.calls_between(0, self.start) if call.succeeded}
        return [call for call in self.calls if call.role.purpose not in _NO_WORK and call.signature not in known]

    @cached_property
    def replies(self) -> list[Reply]:
        moves = enumerate(self.trace.messages[self.start :], self.start)
        return [Reply(step, parts) for step, move in moves if move.role == "assistant" and (parts := spoken(move))]

    @property
    def answer(self) -> Reply | None:
        """Its words to the user, where it ends on them."""
        ends_on_words = self.replies and self.replies[-1].step == len(self.trace.messages) - 1
        return self.replies[-1] if ends_on_words and not self.trace.messages[-1].tool_calls else None


def as_chat(message: Message) -> dict[str, Any]:
    """Without its timing, usage and reasoning, which no model is given."""
    kept = Message(
        role=message.role,
        content=message.content,
        name=message.name,
        tool_calls=message.tool_calls,
        tool_call_id=message.tool_call_id,
        is_error=message.is_error,
        mark=message.mark,
    )
    chat: dict[str, Any] = msgspec.to_builtins(kept)
    return chat


def with_system_prompt(messages: Sequence[dict[str, Any]], prompt: str, *, added: bool = False) -> Chat:
    """In place of the first system message, or `added` to it."""
    first = next((n for n, each in enumerate(messages) if each["role"] == "system" and not each.get("mark")), None)
    if first is None:
        return [{"role": "system", "content": prompt}, *messages]
    content = f"{messages[first].get('content') or ''}\n\n{prompt}" if added else prompt
    return [*messages[:first], messages[first] | {"content": content}, *messages[first + 1 :]]
