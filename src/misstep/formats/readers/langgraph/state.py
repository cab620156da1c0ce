"""A run's messages, merged as the graph merges them: one whose id is known is no new message."""

from typing import Any

from misstep.core.errors import InputError
from misstep.core.trace import Message, Trace, conversation_digest
from misstep.formats.continuations import stops_mid_turn
from misstep.formats.dialects.approvals import note_held_calls
from misstep.formats.dialects.envelopes import langchain_id
from misstep.formats.dialects.messages import read_message
from misstep.formats.fields import as_text, section
from misstep.formats.reader import NO_PROMPT
from misstep.formats.readers.langgraph.chunks import is_printed

Entry = tuple[str | None, list[Message]]
"""One of the graph's messages: its id, and what it is read as."""


def read_entries(written: list[Any]) -> list[Entry]:
    """A message that the graph removes to save context was still said, so removals are passed over."""
    if any(map(is_printed, written)):
        raise InputError("its messages were saved as text. Write them with `model_dump()` in place of `str()`.")
    kept = (message for message in written if not _is_removal(message))
    return [(as_text(langchain_id(message)), read_message(_as_object(message))) for message in kept]


class State:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._known: dict[str, Entry] = {}
        self._is_paused = False

    def is_left_by(self, entries: list[Entry]) -> bool:
        """Whether a whole state is another run's."""
        return bool(self._known) and all(own and own not in self._known for own, _ in entries)

    def merge(self, entries: list[Entry], subagent: str | None = None) -> None:
        """A subgraph's update repeats the whole state, which may begin with a prompt that was never streamed."""
        news: list[Entry] = []
        # A message that a node wrote as a plain object gets its id only in the state.
        unnamed = [entry for entry in self._entries if not entry[0]] if _is_whole(entries) else []
        for entry in entries:
            if earlier := self._known.get(entry[0] or "") or _take_alike(unnamed, entry):
                self._known |= {entry[0]: earlier} if entry[0] else {}
                self._add(news, subagent, before=earlier)
                news = []
            else:
                news.append(entry)
        self._add(news, subagent)

    def pause(self) -> None:
        self._is_paused = True
        messages = self._messages()
        answered = {message.tool_call_id for message in messages}
        note_held_calls(messages, {call.id for message in messages for call in message.tool_calls} - answered)

    def trace(self) -> Trace:
        messages = self._messages()
        models = (message.metadata["model"] for message in messages if message.metadata.get("model"))
        return Trace(
            model=as_text(next(models, None)),
            stop_reason="paused" if self._is_paused else None,
            open=self._is_paused or stops_mid_turn(messages),
            gaps=[NO_PROMPT] * all(message.role != "user" or bool(message.subagent) for message in messages),
            messages=messages,
        )

    def _messages(self) -> list[Message]:
        return [message for _, messages in self._entries for message in messages]

    def _add(self, news: list[Entry], subagent: str | None, before: Entry | None = None) -> None:
        if not news:
            return
        place = next(at for at, entry in enumerate(self._entries) if entry is before) if before else len(self._entries)
        self._entries[place:place] = news
        self._known |= {entry[0]: entry for entry in news if entry[0]}
        self._is_paused &= before is not None
        for message in (message for _, messages in news for message in messages):
            message.subagent = subagent


def _is_whole(entries: list[Entry]) -> bool:
    return len(entries) > 1 and entries[0][1][0].role in ("system", "user")


def _take_alike(unnamed: list[Entry], entry: Entry) -> Entry | None:
    said = conversation_digest(entry[1]) if unnamed else None
    place = next((at for at, (_, messages) in enumerate(unnamed) if conversation_digest(messages) == said), None)
    return None if place is None else unnamed.pop(place)


def _is_removal(message: Any) -> bool:
    return section(message).get("type") == "remove" or str(section(message).get("id")).endswith("'RemoveMessage']")


def _as_object(message: Any) -> Any:
    """LangChain also takes a pair of role and text for a message, and bare text for the user's."""
    if isinstance(message, list) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    return {"role": "user", "content": message} if isinstance(message, str) else message
