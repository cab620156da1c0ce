"""What tracing tools record as a call's input or output: any provider's request or response, however encoded."""

from typing import Any

from misstep.core import jsontext
from misstep.core.trace import Message, Role, conversation_digest
from misstep.formats.dialects.messages import is_message, read_messages
from misstep.formats.dialects.parts import are_parts, result_text
from misstep.formats.dialects.streams import unstreamed
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_text, first, section
from misstep.formats.usage import read_usage

_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_HISTORY_KEYS = ("messages", "contents", "input", "prompt", "prompts", "kwargs", "inputs")
_REPLY_KEYS = (
    "choices",
    "generations",
    "candidates",
    "output",
    "message",
    "content",
    "messages",
    "outputs",
    "text",
    "completion",
)
_QUESTION_KEYS = ("question", "input", "query", "prompt", "task", "user_input", "message", "text", "inputs", "kwargs")
_ANSWER_KEYS = ("answer", "output", "final_output", "result", "response", "text", "content", "outputs")
SAMPLER_KEYS = ("temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens", "max_output_tokens")
REPLY_KEYS = ("response", "completion", "output")


def decoded(value: Any) -> Any:
    """The data in a value that may be JSON, JSON twice over, or a Python literal."""
    for _ in range(2):
        if not isinstance(value, str):
            break
        data = jsontext.loads_quoted(value) if value.startswith('"') else jsontext.literal_or_none(value)
        if data is None:
            break
        value = data
    return value


def request_messages(payload: Any) -> list[Message]:
    """The history that a model was given."""
    data = decoded(payload)
    if isinstance(data, dict) and not is_message(data):
        system = first(data, *_SYSTEM_KEYS) or first(section(data, "config"), *_SYSTEM_KEYS)
        history = first(data, *_HISTORY_KEYS)
        if history is data.get("contents") and isinstance(history, list):
            # Gemini takes content with no role as the user's.
            history = [{"role": "user"} | each if "parts" in section(each) else each for each in history]
        # A prompt is the user's own text, even where it happens to be JSON.
        is_prose = isinstance(history, str) and not _holds_messages(decoded(history))
        said = _said("user", history) if is_prose else request_messages(history)
        return said if said and said[0].role == "system" else [*system_messages(system), *said]
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], list | str):
        return request_messages(data[0])
    return _messages(data) if _holds_messages(data) else _said("user", payload if isinstance(data, list) else data)


def system_messages(system: Any) -> list[Message]:
    data = decoded(system)
    content = first(data, "parts", "content", "text") if isinstance(data, dict) else data
    return _said("system", system if content is None else content)


def reply_messages(payload: Any) -> list[Message]:
    """What a model answered."""
    data = unstreamed(decoded(payload))
    if _holds_messages(data):
        return _messages(data)
    if isinstance(data, list):
        return _reply_in_list(data, payload)
    if not isinstance(data, dict) or not _is_response(data):
        return _said("assistant", payload if isinstance(data, dict) else data)
    inner = first(data, *_REPLY_KEYS)
    said = _said("assistant", inner) if isinstance(inner, str) else reply_messages(inner)
    if calls := first(data, "toolCalls", "tool_calls"):
        said += read_messages([{"role": "assistant", "tool_calls": calls}])
    if last := next((message for message in reversed(said) if message.role == "assistant"), None):
        reason = first(data, "finish_reason", "finishReason", "stopReason") or section(data, "incomplete_details").get(
            "reason"
        )
        last.finish_reason = last.finish_reason or as_text(reason)
        last.usage = last.usage or read_usage(first(data, "usage", "usageMetadata", "usage_metadata"))
    return said


def is_whole_response(payload: Any) -> bool:
    data = decoded(payload)
    return isinstance(data, dict) and (is_message(data) or _is_response(data))


def _is_response(data: dict[str, Any]) -> bool:
    """As against structured output that happens to have a key such as `text`."""
    inner = first(data, *_REPLY_KEYS)
    is_marked = not data.keys().isdisjoint(
        ("choices", "generations", "candidates", "usage", "finish_reason", "finishReason")
    )
    return is_marked or _holds_messages(inner) or (inner is not None and len(data) == 1) or "toolCalls" in data


def _reply_in_list(items: list[Any], payload: Any) -> list[Message]:
    if not items:
        return []
    if all(section(item).keys() >= {"toolName"} and "type" not in item for item in items):
        return read_messages([{"role": "assistant", "tool_calls": items}])
    # Of several choices, the first is the one that an agent goes on with.
    choice = section(items[0])
    is_choice = not choice.keys().isdisjoint(("message", "finish_reason", "finishReason", "generation_info"))
    if is_choice or isinstance(items[0], list) or is_message(choice.get("content")):
        return reply_messages(items[0])
    return _said(
        "assistant", items if are_parts(items, "assistant") and isinstance(items[0], dict) else as_text(payload)
    )


def response_links(request: Any, response: Any) -> tuple[str | None, str | None]:
    """The id of a Responses API call, and of the one whose history the server put before it."""
    asked, answered = section(decoded(request)), section(decoded(response))
    own = answered.get("id") if answered.get("object") == "response" else None
    return as_text(own), as_text(asked.get("previous_response_id") or answered.get("previous_response_id"))


def offered_tools(payload: Any) -> list[dict[str, Any]]:
    data = section(decoded(payload))
    places = (
        data,
        section(data, "config"),
        *(section(data, key) for key in ("kwargs", "invocation_params", "toolConfig")),
    )
    return next((tools for place in places if (tools := read_tools(first(place, "tools", "functions")))), [])


def sampler_in(*payloads: Any) -> dict[str, Any]:
    places = [section(decoded(payload)) for payload in payloads]
    return {key: place[key] for place in places for key in SAMPLER_KEYS if place.get(key) is not None}


def question_in(payload: Any) -> str | None:
    """What a person asked, from the input of a whole run."""
    return _text_in(payload, "user", _QUESTION_KEYS)


def answer_in(payload: Any) -> str | None:
    return _text_in(payload, "assistant", _ANSWER_KEYS)


def _text_in(payload: Any, role: Role, keys: tuple[str, ...]) -> str | None:
    data = decoded(payload)
    if _holds_messages(data):
        last = _messages(data)[-1:]
        return last[0].content if last and last[0].role == role and not last[0].tool_calls else None
    if isinstance(data, dict):
        return _text_in(first(data, "messages", *keys), role, keys)
    return data if isinstance(data, str) and data.strip() else None


def tool_arguments(payload: Any) -> Any:
    """A tool's arguments, out of the wrappers that decorators and LangChain put round them."""
    data = decoded(payload)
    if not isinstance(data, dict):
        return data
    if data.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"} and "kwargs" in data and not data.get("args"):
        return data["kwargs"]
    if data.get("type") == "tool_call" and "args" in data:
        return data["args"]
    inner = decoded(data.get("input_str", data.get("input") if len(data) == 1 else None))
    return inner if isinstance(inner, dict) else data


def tool_result(payload: Any) -> Message | None:
    if payload is None:
        return None
    data = decoded(payload)
    if isinstance(data, dict) and data.keys() == {"output"}:
        return tool_result(data["output"]) or Message("tool", None)
    if is_message(data) and (read := _messages(data)) and read[-1].role == "tool":
        return read[-1]
    return Message("tool", result_text(data if isinstance(data, str) else payload))


def has_messages(payload: Any) -> bool:
    data = decoded(payload)
    return _holds_messages(data) or _holds_messages(section(data).get("messages"))


def _holds_messages(data: Any) -> bool:
    return any(map(is_message, data)) if isinstance(data, list) else is_message(data)


def _messages(data: Any) -> list[Message]:
    """A recorder's odd entry, such as a reference to an earlier item, does not spoil the messages around it."""
    values = data if isinstance(data, list) else [data]
    return read_messages([value for value in values if is_message(value) or "role" in section(value)], lambda *_: None)


def _said(role: Role, content: Any) -> list[Message]:
    return [] if content in (None, "", [], {}) else read_messages([{"role": role, "content": content}])


def reply_beside(envelope: dict[str, Any], messages: list[Message]) -> tuple[str, list[Message]] | None:
    """Its key and its messages."""
    if not messages or messages[-1].role == "assistant":
        return None
    for key in REPLY_KEYS:
        given = envelope.get(key)
        if has_messages(given) or is_whole_response(given):
            reply = reply_messages(given)
            is_repeated = conversation_digest(reply[: len(messages)]) == conversation_digest(messages)
            return key, reply[len(messages) :] if is_repeated else reply
        if isinstance(given, str):
            # It may be the run's answer, which a tool has already given.
            is_new = given.strip() and not (messages[-1].role == "tool" and given == messages[-1].content)
            return (key, [Message("assistant", given)]) if is_new else None
    return None
