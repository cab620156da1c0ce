"""A response that was logged as the pieces in which it was streamed, put together again."""

from collections.abc import Iterable, Iterator
from typing import Any

from misstep.core import jsontext
from misstep.formats.fields import Json, first, first_section, section, sections

_ANTHROPIC_DELTAS = ("text", "thinking", "partial_json")


def unstreamed(response: Any) -> Any:
    """Takes a list of chunks, or the text of server-sent events. Anything else comes back as it is."""
    listed = response
    if isinstance(response, str) and response.startswith(("data:", "event:")):
        lines = (line.removeprefix("data:") for line in response.split("\n") if line.startswith("data:"))
        listed = list(filter(None, map(jsontext.loads_or_none, lines)))
    chunks = sections(listed)
    if not chunks:
        return response
    if chunks[0].get("type") == "message_start":
        return _anthropic_message(chunks)
    if str(chunks[0].get("type")).startswith("response."):
        return next((chunk["response"] for chunk in reversed(chunks) if "response" in chunk), response)
    if "candidates" in chunks[0]:
        return _gemini_response(chunks)
    return (
        _chat_completion(chunks)
        if any("delta" in first_section(chunk.get("choices")) for chunk in chunks)
        else response
    )


class AnthropicBlocks:
    def __init__(self) -> None:
        self._open: dict[str, Json] = {}

    def add(self, event: Json) -> Iterator[Json]:
        """Yields the block that this event ends."""
        kind, index = event.get("type"), str(event.get("index"))
        if kind == "content_block_start":
            self._open[index] = dict(section(event, "content_block"))
        elif kind == "content_block_delta" and index in self._open:
            block, delta = self._open[index], section(event, "delta")
            block |= {key: f"{block.get(key, '')}{delta[key]}" for key in _ANTHROPIC_DELTAS if key in delta}
        elif kind == "content_block_stop" and index in self._open:
            block = self._open.pop(index)
            written = block.pop("partial_json", None)
            yield block | {"input": jsontext.loads_or_none(written) or written} if written else block


def _anthropic_message(events: list[Json]) -> Json:
    message, blocks = section(events[0], "message"), AnthropicBlocks()
    ending = next((event for event in reversed(events) if event.get("type") == "message_delta"), {})
    return message | {
        "content": [block for event in events for block in blocks.add(event)],
        "stop_reason": section(ending, "delta").get("stop_reason"),
        "usage": section(message, "usage") | {key: n for key, n in section(ending, "usage").items() if n is not None},
    }


def _joined(pieces: Iterable[Any]) -> str:
    return "".join(piece for piece in pieces if isinstance(piece, str))


def _chat_completion(chunks: list[Json]) -> Json:
    choices = [
        choice for chunk in chunks if (choice := first_section(chunk.get("choices"))) and not choice.get("index")
    ]
    deltas = [section(choice, "delta") for choice in choices]
    pieces: dict[str, list[Json]] = {}
    for call in (section(call) for delta in deltas for call in delta.get("tool_calls") or ()):
        pieces.setdefault(str(first(call, "index", "id")), []).append(call)
    calls = [
        {"id": parts[0].get("id")}
        | {key: _joined(section(part, "function").get(key) for part in parts) for key in ("name", "arguments")}
        for parts in pieces.values()
    ]
    message = {"role": "assistant", "content": _joined(delta.get("content") for delta in deltas) or None}
    reason = next(filter(None, (choice.get("finish_reason") for choice in choices)), None)
    return chunks[-1] | {"choices": [{"message": message | {"tool_calls": calls}, "finish_reason": reason}]}


def _gemini_response(chunks: list[Json]) -> Json:
    parts: list[Json] = []
    for chunk in chunks:
        for part in map(section, section(first_section(chunk.get("candidates")), "content").get("parts") or ()):
            if parts and parts[-1].get("text") and part.get("text") and parts[-1].get("thought") == part.get("thought"):
                parts[-1] = parts[-1] | {"text": _joined((parts[-1]["text"], part["text"]))}
            else:
                parts.append(part)
    whole = first_section(chunks[-1].get("candidates")) | {"content": {"role": "model", "parts": parts}}
    return chunks[-1] | {"candidates": [whole]}
