"""A case's input followed by what a target did, read as one run."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from misstep.cases.case import Chat, Input
from misstep.core.settings import Settings
from misstep.core.trace import Message, Trace
from misstep.facts.calls.call import Call
from misstep.facts.calls.pairing import fence_as_a_call
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.turns import observed, read_turns, spoken
from misstep.facts.view import Facts
from misstep.formats import read_messages, read_tools
from misstep.llm import Fix

NO_WORK = ("handoff", "finish", "plan", "wait")


class Played:
    def __init__(self, given: Input, added: Chat, settings: Settings) -> None:
        before = read_messages(given.messages)
        self.start = len(before)
        after = read_messages(added) if added else []
        if _writes_commands_as_text(before):
            after = list(_with_calls(after))
        self.trace = Trace(messages=before + after, tools=read_tools(given.tools))
        self.facts = Facts(self.trace, settings)

    @cached_property
    def calls(self) -> list[Call]:
        return self.facts.calls_between(self.start)

    @cached_property
    def last_calls(self) -> list[Call]:
        """Those of its latest move."""
        moves = [step for step, each in enumerate(self.trace.messages) if each.role == "assistant"]
        return self.facts.calls_between(max([self.start, *moves]))

    @cached_property
    def work(self) -> list[Call]:
        """Without the calls that only hand over, plan, wait or finish, or that ask again what is already known."""
        known = {call.signature for call in self.facts.calls_between(0, self.start) if call.succeeded}
        return [call for call in self.calls if call.role.purpose not in NO_WORK and call.signature not in known]

    @cached_property
    def replies(self) -> list[Reply]:
        moves = enumerate(self.trace.messages[self.start :], self.start)
        return [Reply(step, parts) for step, move in moves if move.role == "assistant" and (parts := spoken(move))]

    @property
    def answer(self) -> Reply | None:
        """Its words to the user, where it ends on them."""
        ends_on_words = self.replies and self.replies[-1].step == len(self.trace.messages) - 1
        return self.replies[-1] if ends_on_words and not self.trace.messages[-1].tool_calls else None


def _writes_commands_as_text(history: list[Message]) -> bool:
    moves = (each.content or "" for each in history if each.role == "assistant")
    return any("```" in move or "Action" in move for move in moves) and bool(read_turns(Trace(messages=history)).fences)


def _with_calls(moves: Sequence[Message]) -> Iterator[Message]:
    """In a log a fenced command is a call only once it is answered. A target's is one as soon as it is written."""
    is_waiting = False
    for move in moves:
        if move.role == "user" and is_waiting:
            yield replace(move, role="tool", content=observed(move.content or ""))
            continue
        fence = read_turns(Trace(messages=[move, Message("user", "Observation:")])).fences.get(0)
        is_waiting = fence is not None
        yield replace(move, tool_calls=[fence_as_a_call(fence)]) if fence else move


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


def with_prompt(messages: Chat, fix: Fix) -> Chat:
    """The first system message is the prompt."""
    if fix.system is None and not fix.addition:
        return messages
    first = next((n for n, each in enumerate(messages) if each["role"] == "system" and not each.get("mark")), None)
    if first is None:
        return [{"role": "system", "content": fix.prompt(None) or ""}, *messages]
    content = fix.prompt(str(messages[first].get("content") or "")) or ""
    return [*messages[:first], messages[first] | {"content": content}, *messages[first + 1 :]]
