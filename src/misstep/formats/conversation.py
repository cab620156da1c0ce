"""Build one conversation from overlapping views of it, so that repeated history counts once."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.trace import Message, ToolCall, digest


@dataclass(eq=False)
class Slot:
    """A call, and what has been learned of it from each place that it shows up in."""

    call: ToolCall
    message: Message
    position: int
    result: Message | None = None
    inner: list[Message] = field(default_factory=list)
    """A sub-agent's own conversation, between the call and its result."""
    has_span: bool = False
    from_model: bool = True
    seen_in_history: bool = False


class Conversation:
    """Texts and calls are matched one by one, because a history may group them otherwise than the reply did."""

    def __init__(self) -> None:
        self._turns: list[tuple[Message, list[Slot]]] = []
        self._positions: dict[Hashable, list[int]] = defaultdict(list)
        self._slots: dict[int, Slot] = {}
        self._size = 0

    @property
    def slots(self) -> Iterable[Slot]:
        return self._slots.values()

    def append(self, message: Message, *, from_model: bool = True) -> list[Slot]:
        """Add what is known to be new."""
        if message.role == "tool":
            self._add_result(message, [])
            return []
        if text := _text_key(message):
            self._note(text)
        slots = [
            Slot(call, message, self._note(_call_key(call), ("name", call.function.name)), from_model=from_model)
            for call in message.tool_calls
        ]
        self._slots |= {slot.position: slot for slot in slots}
        self._turns.append((message, slots))
        return slots

    def extend(self, news: list[Message]) -> None:
        """Add a request that repeats nothing but its instructions, because the provider keeps the history."""
        self.absorb([message for message in news if message.role == "system"])
        for message in news:
            if message.role != "system":
                self.append(message)

    def absorb(self, history: list[Message]) -> None:
        """Add what a model call's history holds beyond the part that is already here."""
        history = self._without_retellings(history)
        matches = self._align(history)
        known = [index for index, (_, is_known) in enumerate(matches) if is_known and history[index].role != "system"]
        # A prompt that continues nothing was written by the program, for one of its own model calls.
        is_fresh = bool(self._turns) and not known and all(message.role != "tool" for message in history)
        open_calls: list[tuple[ToolCall, Slot]] = []
        for index, (message, (slots, is_known)) in enumerate(zip(history, matches, strict=True)):
            is_old = is_known or (bool(known) and index < known[-1] and message.role != "system")
            if message.role == "tool":
                self._add_result(message, open_calls, is_old=is_old)
                continue
            if not is_old:
                slots = list(
                    self.append(replace(message, mark="injected") if is_fresh and message.role == "user" else message)
                )
            open_calls = [
                (call, slot) for call, slot in zip(message.tool_calls, slots, strict=True) if slot
            ] + open_calls

    def _without_retellings(self, history: list[Message]) -> list[Message]:
        """Some frameworks put a turn back as prose, `Called tool...`, with its result as the user's `Observation:`."""
        kept: list[Message] = []
        for message in history:
            is_observation = message.role == "user" and (message.content or "").startswith("Observation:")
            retelling = kept[-1] if is_observation and kept and kept[-1].role == "assistant" else None
            if not retelling or retelling.tool_calls or self._next(_text_key(retelling), 0) or not self._turns:
                kept.append(message)
                continue
            kept.pop()
            slot = next(
                (s for s in reversed(self._slots.values()) if f"'{s.call.function.name}'" in (retelling.content or "")),
                None,
            )
            if slot and not slot.result and not self._next(_text_key(message), 0):
                slot.result, slot.seen_in_history = replace(message, role="tool"), True
                self._note(_text_key(message))
            else:
                kept.append(replace(message, mark="injected"))
        return kept

    def messages(self) -> Iterator[Message]:
        for message, slots in self._turns:
            yield message
            for slot in slots:
                yield from slot.inner
                if slot.result:
                    yield replace(
                        slot.result, tool_call_id=slot.call.id, name=slot.result.name or slot.call.function.name
                    )

    def _note(self, *keys: Hashable) -> int:
        self._size += 1
        for key in keys:
            self._positions[key].append(self._size)
        return self._size

    def _align(self, history: list[Message]) -> list[tuple[list[Slot | None], bool]]:
        """For each message, the slots of its calls and whether any part of it is here already."""
        matches: list[tuple[list[Slot | None], bool]] = []
        reached = 0
        for message in history:
            key = _text_key(message)
            text_at = self._next(key, 0 if message.role == "system" else reached)
            if text_at and message.role != "system":
                reached = text_at
            slots: list[Slot | None] = []
            for call in message.tool_calls:
                slots.append(self._slot_like(call, reached, slots))
            reached = max([reached, *(slot.position for slot in slots if slot)])
            matches.append((slots, bool(text_at) or any(slots)))
        return matches

    def _next(self, key: Hashable, after: int) -> int | None:
        positions = self._positions.get(key, [])
        index = bisect_right(positions, after)
        return positions[index] if index < len(positions) else None

    def _slot_like(self, call: ToolCall, after: int, taken: list[Slot | None]) -> Slot | None:
        """By what it asks, since ids change. A call known only from its tool's span may have other arguments."""
        for key, must_be_from_span in ((_call_key(call), False), (("name", call.function.name), True)):
            position = self._next(key, after)
            while position and self._slots[position] in taken:
                position = self._next(key, position)
            if position and not (must_be_from_span and self._slots[position].from_model):
                return self._slots[position]
        return None

    def _add_result(self, result: Message, open_calls: list[tuple[ToolCall, Slot]], *, is_old: bool = False) -> None:
        # Where the provider keeps the history, a result comes with no call before it.
        waiting = open_calls or [(slot.call, slot) for slot in self.slots if not slot.seen_in_history]
        by_id = [entry for entry in waiting if entry[0].id and entry[0].id == result.tool_call_id]
        by_name = [entry for entry in waiting if entry[0].function.name == result.name]
        entry = next(iter(by_id or by_name or waiting), None)
        if entry is None:
            if not is_old and not self._next(key := ("result", result.tool_call_id, result.content), 0):
                self._note(key)
                self._turns.append((result, []))
            return
        waiting.remove(entry)
        slot = entry[1]
        # What the model was first shown is the result. Only the tool's span may know that it was an error.
        if not slot.seen_in_history:
            earlier = slot.result or result
            slot.result = replace(
                result, is_error=result.is_error or earlier.is_error, time=result.time or earlier.time
            )
            slot.seen_in_history = True


def arguments_key(written: str) -> str:
    data = jsontext.loads_or_none(written)
    return written.strip() if data is None else digest(data)


def _call_key(call: ToolCall) -> Hashable:
    return "call", call.function.name, arguments_key(call.function.arguments)


def _text_key(message: Message) -> Hashable | None:
    text = "".join((message.content or "").split())
    return (message.role, text) if text and message.role != "tool" else None
