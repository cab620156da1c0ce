"""A recorded conversation as each provider's API will take it."""

import re
from collections.abc import Sequence
from typing import Any

from misstep.core import jsontext

Fields = dict[str, Any]

_NO_RESULT = "(no result was recorded)"


def for_openai(messages: Sequence[Fields]) -> list[Fields]:
    """Logs reuse call ids and lose results, and the API refuses both. So each call is numbered and answered."""
    sent: list[Fields] = []
    waiting: list[tuple[Fields, str]] = []

    def close_calls() -> None:
        sent.extend({"role": "tool", "tool_call_id": number, "content": _NO_RESULT} for _, number in waiting)
        waiting.clear()

    for position, message in enumerate(messages):
        role, content = message["role"], _plain(message.get("content") or "")
        if role == "tool" and waiting:
            named = (entry for entry in waiting if entry[0].get("id") == message.get("tool_call_id"))
            waiting.remove(entry := next(named, waiting[0]))
            sent.append({"role": "tool", "tool_call_id": entry[1], "content": content})
            continue
        close_calls()
        made = (message.get("tool_calls") or []) if role == "assistant" else []
        # Some chat templates take only ids of nine letters and digits.
        waiting += ((call, f"c{position:05}{place:03}") for place, call in enumerate(made))
        calls = [{"id": number, "type": "function", "function": _function(call)} for call, number in waiting]
        sent.append(
            {"role": "user" if role == "tool" else role, "content": content} | ({"tool_calls": calls} if calls else {})
        )
    close_calls()
    return sent


def for_anthropic(messages: Sequence[Fields]) -> tuple[str, list[Fields]]:
    """The system prompt, and the turns."""
    system, turns = [], list[Fields]()
    for message in for_openai(messages):
        if message["role"] == "system" and not turns:
            system.append(message["content"])
        elif blocks := _blocks(message):
            role = "assistant" if message["role"] == "assistant" else "user"
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
    # It would take a last turn of the assistant's for the start of its own answer.
    go_on = [{"role": "user", "content": [{"type": "text", "text": "(Go on.)"}]}]
    opening, closing = (go_on * (not turns or turns[end]["role"] == "assistant") for end in (0, -1))
    return "\n\n".join(system), [*opening, *turns, *(closing if turns else [])]


def functions_in(tools: Sequence[Fields]) -> list[Fields]:
    """Each with a name, a description and parameters, and nothing that an API might refuse."""
    functions = (tool.get("function") for tool in tools)
    return [
        {
            "name": each["name"],
            "description": each.get("description") or "",
            "parameters": each.get("parameters") or {"type": "object", "properties": {}},
        }
        for each in functions
        if isinstance(each, dict) and re.fullmatch(r"[\w.-]+", str(each.get("name") or ""))
    ]


def _plain(content: Any) -> Any:
    """A case that a person wrote may have its text in parts."""
    if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
        return "\n".join(str(part["text"]) for part in content)
    return content if isinstance(content, str | list) else jsontext.dumps(content)


def _function(call: Fields) -> Fields:
    function = call.get("function") or {}
    written = function.get("arguments") or "{}"
    return {"name": function.get("name"), "arguments": written if isinstance(written, str) else jsontext.dumps(written)}


def _blocks(message: Fields) -> list[Fields]:
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}]
    blocks: list[Fields] = [{"type": "text", "text": message["content"]}] * bool(str(message["content"]).strip())
    for call in message.get("tool_calls", []):
        given = jsontext.loads_or_none(call["function"]["arguments"])
        use = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
        blocks.append(use | {"input": given if isinstance(given, dict) else {}})
    return blocks
