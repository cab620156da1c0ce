"""One chunk of a stream, out of the tuple or object that names its mode and its subgraph."""

import re
from typing import Any, NamedTuple

from misstep.formats.dialects.messages import is_message
from misstep.formats.fields import first, section

MODES = ("updates", "values", "messages", "custom", "debug", "tasks", "checkpoints")
_TASK = re.compile(r"[^:]+:[0-9a-f-]{36}")
_PRINTED_MESSAGE = re.compile(r"content=.* (?:additional_kwargs|tool_call_id)=", re.DOTALL)


class Chunk(NamedTuple):
    mode: str
    data: Any
    namespace: tuple[str, ...] = ()


def labelled(value: Any) -> Chunk | None:
    """A chunk that says where it is from, as it does with several modes, with subgraphs or from the server."""
    if isinstance(value, dict):
        mode, *namespace = str(first(value, "type", "event")).split("|")
        is_labelled = mode in MODES and "data" in value and ("ns" in value or "event" in value)
        return Chunk(mode, value["data"], (*namespace, *(value.get("ns") or ()))) if is_labelled else None
    if not isinstance(value, list) or len(value) not in (2, 3):
        return None
    if value[0] in MODES:
        return Chunk(value[0], value[1])
    is_namespace = isinstance(value[0], list) and all(isinstance(name, str) for name in value[0])
    if is_namespace and (value[1] in MODES if len(value) == 3 else isinstance(value[1], dict)):
        return Chunk(value[1] if len(value) == 3 else "updates", value[-1], tuple(value[0]))
    return None


def opens_a_tuple(value: Any) -> bool:
    """A tuple on a line of its own arrives item by item, and its mode or its namespace comes first."""
    is_namespace = isinstance(value, list) and any(
        isinstance(name, str) and _TASK.fullmatch(name) for name in value[:1]
    )
    return is_namespace or value in ("updates", "values", "messages")


def is_update(value: Any) -> bool:
    """One node's name, and the messages that it added. Other objects with messages under one key are not."""
    nodes = [name for name in section(value) if name != "__metadata__"]
    if len(nodes) != 1 or not (written := written_by(value[nodes[0]])):
        return False
    return all(map(_is_langchains, written)) or all(_is_the_agents(message) for message in written)


def written_by(update: Any) -> list[Any]:
    """A node may write to the state several times, and may give one message in place of a list."""
    writes = [section(each).get("messages") for each in (update if isinstance(update, list) else [update])]
    return [each for write in writes if write for each in (write if isinstance(write, list) else [write])]


def is_printed(message: Any) -> bool:
    """What `json.dumps(..., default=str)` makes of a message, which no longer says who spoke."""
    return isinstance(message, str) and bool(_PRINTED_MESSAGE.match(message))


def _is_langchains(message: Any) -> bool:
    return is_printed(message) or (is_message(message) and "type" in message and "role" not in message)


def _is_the_agents(message: Any) -> bool:
    return is_message(message) and message.get("role") in ("assistant", "ai", "tool")
