"""The parts of a message: OpenAI's, Anthropic's, Gemini's, Bedrock's, Vercel's, pydantic-ai's and OpenTelemetry's."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from misstep.core.trace import Function, Message, Role, ToolCall
from misstep.formats.dialects.approvals import APPROVAL_PARTS
from misstep.formats.fields import as_text, first, is_true, section

_TEXT_KEYS = ("text", "refusal", "content", "transcript")
_MEDIA = ("image", "image_url", "input_image", "file", "input_file", "document", "audio", "input_audio", "blob", "uri")
_PLAIN_BLOCKS = ("text", "input_text", "output_text", *_MEDIA)
_UNTYPED_PARTS = {
    **dict.fromkeys(("functionCall", "function_call"), "gemini-call"),
    **dict.fromkeys(("functionResponse", "function_response"), "gemini-result"),
    **dict.fromkeys(("inlineData", "inline_data", "fileData", "file_data"), "file"),
    **dict.fromkeys(("executableCode", "executable_code"), "gemini-code"),
    **dict.fromkeys(("codeExecutionResult", "code_execution_result"), "gemini-output"),
    **{key: key for key in ("toolUse", "toolResult", "reasoningContent", "cachePoint")},
    **{key: key for key in ("citationsContent", "guardContent")},
}
_UNTYPED_RESULTS = ("gemini-result", "toolResult")
_BEDROCK_MEDIA = ("image", "document", "video", "audio")
_SIGNATURE_KEYS = frozenset(("thoughtSignature", "thought_signature", "thought"))
_WENT_WELL = (None, "success", "ok")


class Text(NamedTuple):
    text: str
    is_reasoning: bool = False


Piece = Text | ToolCall | Message | None
"""A message here is a result, or another speaker's. None ends the turn so far."""


def make_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    written = as_text(arguments)
    return ToolCall(as_text(call_id), "function", Function(as_text(name) or "", "{}" if written is None else written))


def result_text(value: Any) -> str | None:
    """A result as text. A tool may return any list as data, so only known blocks are taken for text."""
    blocks = value.get("content") if isinstance(value, dict) and value.keys() <= {"content", "isError"} else value
    if isinstance(blocks, list) and blocks and all(map(_is_plain, blocks)):
        return "\n".join(_text_of(block) for block in blocks)
    return as_text(value)


def _is_plain(block: Any) -> bool:
    return section(block).get("type") in _PLAIN_BLOCKS or section(block).keys() == {"text"}


def has_part_types(content: list[Any]) -> bool:
    """Each item says what part it is, by its type or by its only key."""
    return all("type" in part or (len(part) == 1 and _type_of(part)) for part in map(section, content))


def are_parts(content: list[Any], role: Role) -> bool:
    if role == "tool":
        are_results = bool(content) and all(isinstance(part, dict) and _is_result(part) for part in content)
        return are_results or _has_untyped(content, _UNTYPED_RESULTS)
    are_known = all(isinstance(part, str) or (isinstance(part, dict) and _type_of(part)) for part in content)
    return are_known or _has_untyped(content, (*_UNTYPED_RESULTS, "gemini-call", "toolUse"))


def _has_untyped(content: list[Any], kinds: tuple[str, ...]) -> bool:
    """One part of a kind that is not known must not hide the calls and results beside it."""
    are_untyped = all(isinstance(part, dict) and "type" not in part for part in content)
    return are_untyped and any(_type_of(part) in kinds for part in content)


def _is_result(part: dict[str, Any]) -> bool:
    return _reader_of(part) in _RESULT_READERS or part.get("type") in APPROVAL_PARTS


def from_parts(role: Role, parts: list[Any]) -> list[Message]:
    """Usually one message. Results that travel inside it become messages of their own."""
    messages: list[Message] = []
    current: Message | None = None
    held: list[Message] = []
    for part in parts:
        part = {"text": part} if isinstance(part, str) else part
        reader = _reader_of(part)
        for piece in reader(part):
            if isinstance(piece, Message) and reader is _call_with_result:
                # Calls of one step were made together, so their results wait for the step's end.
                held.append(piece)
            elif piece is None or isinstance(piece, Message) or (held and isinstance(piece, Text)):
                messages += [*held, piece] if isinstance(piece, Message) else held
                current, held = None, []
            if isinstance(piece, Text | ToolCall):
                if current is None:
                    messages.append(current := Message("assistant" if role == "tool" else role, None))
                _add(current, piece)
    return messages + held or [Message(role, None)]


def _add(message: Message, piece: Text | ToolCall) -> None:
    if isinstance(piece, ToolCall):
        message.tool_calls.append(piece)
    elif piece.is_reasoning:
        message.reasoning = joined(message.reasoning, piece.text)
    else:
        message.content = joined(message.content, piece.text)


def joined(earlier: str | None, later: str | None) -> str | None:
    return f"{earlier}\n{later}" if earlier and later else earlier or later


def _type_of(part: dict[str, Any]) -> str | None:
    if named := first(part, "type", "part_kind"):
        return str(named)
    keyed = next((kind for key, kind in _UNTYPED_PARTS.items() if part.get(key) is not None), None)
    if keyed or part.get("text") is not None:
        return keyed or ("thinking" if part.get("thought") is True else "text")
    if len(part) == 1 and (medium := next((key for key in _BEDROCK_MEDIA if section(part, key, "source")), None)):
        return medium
    # Gemini's SDK writes every field of a part, even of one that holds only a signature.
    filled = {key for key, value in part.items() if value is not None}
    is_empty = not part.keys().isdisjoint(_SIGNATURE_KEYS) and filled <= _SIGNATURE_KEYS
    return "step-start" if is_empty else None


def _reader_of(part: dict[str, Any]) -> Callable[[dict[str, Any]], Iterator[Piece]]:
    if (kind := _type_of(part)) is None:
        return _unknown
    if kind in _READERS:
        return _READERS[kind]
    if kind.startswith("data-"):
        return _unsaid
    if kind.endswith("tool_result"):
        return _result
    return _call_with_result if kind.startswith("tool-") and "toolCallId" in part else _text


def _text_of(part: dict[str, Any]) -> str:
    kind = _type_of(part)
    text = None if kind in _MEDIA else first(part, *_TEXT_KEYS)
    return (
        f"[{kind}]" if text is None else result_text(text.get("value", text) if isinstance(text, dict) else text) or ""
    )


def _text(part: dict[str, Any]) -> Iterator[Piece]:
    yield Text(_text_of(part))


def _reasoning(part: dict[str, Any]) -> Iterator[Piece]:
    yield Text(as_text(first(part, "thinking", "text", "content", "reasoning")) or "[redacted]", is_reasoning=True)


def _call_id(part: dict[str, Any]) -> str | None:
    return as_text(first(part, "tool_use_id", "toolCallId", "tool_call_id", "call_id", "id"))


def _tool_name(part: dict[str, Any]) -> str | None:
    return as_text(first(part, "toolName", "tool_name", "name"))


def _call(part: dict[str, Any]) -> Iterator[Piece]:
    yield make_call(_call_id(part), _tool_name(part), first(part, "input", "args", "arguments"))


def _result(part: dict[str, Any]) -> Iterator[Piece]:
    value = first(part, "content", "output", "response", "result")
    kind = str(section(value).get("type"))
    if kind == "execution-denied":
        value = {"type": "error-text", "value": _denial(value)}
    is_wrapped = "toolCallId" in part and section(value).keys() >= {"type", "value"}
    failed = kind.endswith("_error") or (is_wrapped and kind.startswith(("error", "execution-denied")))
    yield Message(
        "tool",
        result_text(value["value"] if is_wrapped else value),
        name=_tool_name(part),
        tool_call_id=_call_id(part),
        is_error=failed or is_true(first(part, "is_error", "isError")) or part.get("outcome") not in _WENT_WELL,
    )


def _denial(answer: dict[str, Any]) -> str:
    return ": ".join(filter(None, ("Rejected by the user", as_text(answer.get("reason")))))


def _retry(part: dict[str, Any]) -> Iterator[Piece]:
    """pydantic-ai's complaint about a call, or with no tool named about the answer."""
    text = as_text(part.get("content"))
    if name := _tool_name(part):
        yield Message("tool", text, name=name, tool_call_id=_call_id(part), is_error=True)
    else:
        yield Message("user", text, mark="injected")


def _system(part: dict[str, Any]) -> Iterator[Piece]:
    yield Message("system", _text_of(part))


def _user_prompt(part: dict[str, Any]) -> Iterator[Piece]:
    content = part.get("content")
    for item in content if isinstance(content, list) else [content]:
        yield Text(item if isinstance(item, str) else f"[{section(item).get('kind', 'file')}]")


def _call_with_result(part: dict[str, Any]) -> Iterator[Piece]:
    """A part of one of Vercel's UI messages."""
    call = section(part, "toolInvocation") or part
    name = _tool_name(call) or str(part["type"]).removeprefix("tool-")
    yield make_call(_call_id(call), name, first(call, "input", "args", "rawInput"))
    state = str(call.get("state"))
    if state.startswith("output") or state == "result":
        text = result_text(first(call, "errorText", "output", "result"))
        text = _denial(section(call, "approval")) if state == "output-denied" else text
        yield Message(
            "tool", text, name=name, tool_call_id=_call_id(call), is_error=state.endswith(("error", "denied"))
        )


def _gemini_call(part: dict[str, Any]) -> Iterator[Piece]:
    return _call(first(part, "functionCall", "function_call"))


def _gemini_result(part: dict[str, Any]) -> Iterator[Piece]:
    result = first(part, "functionResponse", "function_response")
    response = result.get("response")
    # The API takes only objects, so a plain value or an error travels under one key.
    is_wrapped = (
        isinstance(response, dict) and len(response) == 1 and not response.keys().isdisjoint(("result", "output"))
    )
    text = result_text(next(iter(response.values())) if is_wrapped else response)
    failed = bool(section(response).get("error"))
    yield Message("tool", text, name=_tool_name(result), tool_call_id=_call_id(result), is_error=failed)


def _gemini_code(part: dict[str, Any]) -> Iterator[Piece]:
    yield make_call(None, "execute_code", {"code": first(part, "executableCode", "executable_code").get("code")})


def _gemini_output(part: dict[str, Any]) -> Iterator[Piece]:
    ran = first(part, "codeExecutionResult", "code_execution_result")
    yield Message(
        "tool", as_text(ran.get("output")), name="execute_code", is_error=ran.get("outcome") not in (None, "OUTCOME_OK")
    )


def _bedrock_call(part: dict[str, Any]) -> Iterator[Piece]:
    call = section(part, "toolUse")
    yield make_call(call.get("toolUseId"), call.get("name"), call.get("input"))


def _bedrock_result(part: dict[str, Any]) -> Iterator[Piece]:
    result = section(part, "toolResult")
    blocks = [section(block) for block in result.get("content") or ()]
    text = "\n".join(as_text(first(block, "text", "json")) or f"[{next(iter(block), '')}]" for block in blocks)
    yield Message("tool", text, tool_call_id=as_text(result.get("toolUseId")), is_error=result.get("status") == "error")


def _bedrock_reasoning(part: dict[str, Any]) -> Iterator[Piece]:
    return _reasoning(section(part, "reasoningContent", "reasoningText"))


def _end_of_step(_part: dict[str, Any]) -> Iterator[Piece]:
    yield None


def _bedrock_cited(part: dict[str, Any]) -> Iterator[Piece]:
    yield Text(result_text(section(part, "citationsContent").get("content")) or "")


def _bedrock_guarded(part: dict[str, Any]) -> Iterator[Piece]:
    yield Text(as_text(section(part, "guardContent", "text").get("text")) or "[image]")


def _compaction(part: dict[str, Any]) -> Iterator[Piece]:
    yield Message("user", as_text(part.get("content")), mark="summary")


def _unknown(part: dict[str, Any]) -> Iterator[Piece]:
    yield from [Text(f"[{key}]") for key, value in part.items() if value is not None][:1]


def _unsaid(_part: dict[str, Any]) -> Iterator[Piece]:
    """It is for the application or the provider: data to display, a mark for the cache, or a request for approval."""
    yield from ()


_RESULT_READERS = (_result, _retry, _gemini_result, _bedrock_result)
_READERS: dict[str, Callable[[dict[str, Any]], Iterator[Piece]]] = {
    **dict.fromkeys(("tool_use", "server_tool_use", "mcp_tool_use", "tool-call", "builtin-tool-call"), _call),
    **dict.fromkeys(("tool_call", "server_tool_call", "function_call"), _call),
    **dict.fromkeys(("tool-result", "tool-return", "builtin-tool-return"), _result),
    **dict.fromkeys(("tool_call_response", "server_tool_call_response"), _result),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), _reasoning),
    **dict.fromkeys(("tool-invocation", "dynamic-tool"), _call_with_result),
    **dict.fromkeys((*APPROVAL_PARTS, "source", "source-url", "source-document", "cachePoint"), _unsaid),
    "compaction": _compaction,
    "citationsContent": _bedrock_cited,
    "guardContent": _bedrock_guarded,
    "retry-prompt": _retry,
    "retry-feedback": _retry,
    "system-prompt": _system,
    "user-prompt": _user_prompt,
    "step-start": _end_of_step,
    "toolUse": _bedrock_call,
    "toolResult": _bedrock_result,
    "reasoningContent": _bedrock_reasoning,
    "gemini-call": _gemini_call,
    "gemini-result": _gemini_result,
    "gemini-code": _gemini_code,
    "gemini-output": _gemini_output,
}
