"""Logs of single model calls: a request, a response or both, from OpenAI's two APIs, Anthropic or Gemini."""

from collections.abc import Iterator
from typing import Any

from misstep.core.trace import Message
from misstep.formats.continuations import Continuations, awaits_more
from misstep.formats.dialects.messages import is_message
from misstep.formats.dialects.payloads import (
    decoded,
    is_whole_response,
    offered_tools,
    reply_messages,
    request_messages,
    response_links,
    sampler_in,
)
from misstep.formats.dialects.streams import unstreamed
from misstep.formats.fields import as_text, first, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.chat import read_trace
from misstep.formats.record import Record

_REQUEST_KEYS = frozenset(
    "messages model system tools functions tool_choice function_call parallel_tool_calls temperature top_p top_k seed "
    "max_tokens max_completion_tokens stream stream_options stop stop_sequences response_format thinking user n "
    "reasoning_effort store frequency_penalty presence_penalty timestamp".split()
)
_REQUEST_HOLDERS = ("request", "request_body", "responses_create_params")
_RESPONSE_HOLDERS = ("response", "response_body")
_SDK_HISTORY_KEYS = ("automatic_function_calling_history", "automaticFunctionCallingHistory")
_PAYLOAD_KEYS = (
    *_REQUEST_HOLDERS,
    *_RESPONSE_HOLDERS,
    *_SDK_HISTORY_KEYS,
    *(
        "choices candidates usage input output contents instructions systemInstruction system_instruction config id"
    ).split(),
)


class CallLogReader(Reader):
    name = "call-log"
    priority = -1

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._continuations = Continuations()

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        if any(_has_history(section(_body(value[key]))) for key in _REQUEST_HOLDERS if key in value):
            return True
        answer = first(value, *_RESPONSE_HOLDERS)
        return _is_response(section(answer and _body(answer)) or value) or _is_request_body(value)

    def read(self, record: Record) -> Iterator[Found]:
        value = record.value
        answer = _body(first(value, *_RESPONSE_HOLDERS))
        request, response = section(_body(first(value, *_REQUEST_HOLDERS))) or value, section(answer) or value
        beside = {key: item for key, item in (value | request).items() if key not in _PAYLOAD_KEYS}
        trace = read_trace(beside | {"messages": []}, lambda message: self.warn(record.line, message))
        trace.messages = request_messages(request)
        # Gemini's SDK may run the tools itself, and then only its response has those turns.
        if history := request_messages(first(response, *_SDK_HISTORY_KEYS)):
            trace.messages = [message for message in trace.messages if message.role == "system"] + history
        asked = len(trace.messages)
        if all(message.role == "system" for message in trace.messages):
            trace.gaps += ["Only the model's responses were logged, without the requests."]
        trace.messages += _reply(answer or (value if _is_response(value) else None))
        named = first(response, "model", "modelVersion", "model_version") or request.get("modelId")
        trace.model = trace.model or as_text(named)
        trace.tools = offered_tools(request) or offered_tools(response)
        trace.sampler = sampler_in(response, first(request, "generationConfig", "config"), request)
        trace.error = trace.error or as_text(response.get("error") or None) or _why_blocked(response)
        trace.open = not trace.error and not trace.outcome and awaits_more(trace.messages)
        yield from self._continuations.add(Found(trace, record.line), asked, *response_links(request, response))

    def finish(self) -> Iterator[Found]:
        yield from self._continuations.rest()


def _body(logged: Any) -> Any:
    """A proxy or a batch keeps the body beside the address or the status, perhaps as text or as a stream."""
    value = decoded(logged)
    value = unstreamed(decoded(value["body"]) if section(value).get("body") else value)
    # A reply in plain text stays as it was written, even where it happens to be JSON.
    is_payload = isinstance(value, dict) and (_has_history(value) or is_whole_response(value) or "error" in value)
    return value if is_payload or not isinstance(logged, str) else logged


def _reply(answer: Any) -> list[Message]:
    """An error in place of a response is not something that the model said."""
    is_failure = section(answer).get("error") or _why_blocked(section(answer))
    return [] if is_failure and not _is_response(answer) else reply_messages(answer)


def _why_blocked(response: dict[str, Any]) -> str | None:
    """Gemini gives only a reason where it has blocked the prompt or thrown its own reply away."""
    reason = first(section(first(response, "promptFeedback", "prompt_feedback")), "blockReason", "block_reason")
    listed = response.get("candidates")
    if isinstance(listed, list) and listed and not section(listed[0]).get("content"):
        reason = first(section(listed[0]), "finishReason", "finish_reason")
    return f"the model gave no reply: {reason}" if reason else None


def _has_history(request: dict[str, Any]) -> bool:
    return isinstance(first(request, "messages", "contents", "input"), list | str)


def _is_response(response: dict[str, Any]) -> bool:
    options = first(response, "choices", "candidates")
    if isinstance(options, list) and options:
        return is_message(first(section(options[0]), "message", "content"))
    return response.get("object") == "response" and isinstance(response.get("output"), list)


def _is_request_body(value: dict[str, Any]) -> bool:
    if any(map(is_message, value.get("contents") or ())):
        return True
    if (
        "model" in value
        and "output" not in value
        and (any(map(is_message, value.get("input") or ())) or ("instructions" in value and "input" in value))
    ):
        return True
    messages = value.get("messages")
    if "model" not in value or not isinstance(messages, list) or not messages or not value.keys() <= _REQUEST_KEYS:
        return False
    return str(messages[-1]["role"]).lower() in ("user", "tool", "function")
