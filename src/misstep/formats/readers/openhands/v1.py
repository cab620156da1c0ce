"""V1 events, which name their class in `kind`."""

from collections.abc import Callable
from typing import Any

from misstep.core import jsontext
from misstep.core.trace import Message, Trace
from misstep.formats.dialects.parts import joined, make_call, result_text
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_text, first, section
from misstep.formats.readers.openhands.run import Event, Run, command_output
from misstep.formats.usage import read_usage, total_usage

_BOOKKEEPING = (
    "PauseEvent InterruptEvent CondensationRequest TokenEvent LLMCompletionLogEvent HookExecutionEvent "
    "StreamingDeltaEvent SecurityAnalysisEvent"
).split()


def add(run: Run, event: Event) -> bool:
    """Returns whether the event is of a known type."""
    if step := _STEPS.get(str(event["kind"])):
        step(run, event)
    return step is not None or event["kind"] in _BOOKKEEPING


def is_conversational(kind: str) -> bool:
    """Its name alone shows that an event is OpenHands'."""
    return kind in _STEPS and kind.endswith("Event")


def usage_in(stats: dict[str, Any]) -> dict[str, int]:
    by_use = section(stats, "usage_to_metrics").values()
    return total_usage(read_usage(section(metrics, "accumulated_token_usage")) for metrics in by_use)


def _text(content: Any) -> str | None:
    return result_text([content] if isinstance(content, dict) else content) if content else None


def _system(run: Run, event: Event) -> None:
    # Tools kept as class names have no schema, and a title that need not be the name the model calls.
    tools = [tool for tool in event.get("tools") or () if "function" in section(tool)]
    run.trace.tools = read_tools(tools)
    run.add(event, Message("system", _text(event.get("system_prompt"))))


def _message(run: Run, event: Event) -> None:
    said, source = section(event, "llm_message"), event.get("source")
    text, reasoning = _text(said.get("content")), as_text(said.get("reasoning_content"))
    if source == "agent":
        run.add(event, Message("assistant", text, reasoning=reasoning))
    else:
        run.add(event, Message("user", text, mark=None if source == "user" else "injected"))
    if added := _text(event.get("extended_content")):
        run.add(event, Message("user", added, mark="injected"))


def _action(run: Run, event: Event) -> None:
    made, action = section(event, "tool_call"), section(event, "action")
    parsed = {key: value for key, value in action.items() if key != "kind"}
    written = (section(made, "function") or made).get("arguments")
    call = make_call(event.get("tool_call_id"), event.get("tool_name"), parsed if written is None else written)
    closing = as_text(action.get("message")) if call.function.name == "finish" else None
    message = Message(
        "assistant",
        closing or _text(event.get("thought")),
        tool_calls=[call],
        reasoning=joined(
            as_text(event.get("reasoning_content")) or None, _text(event.get("thought")) if closing else None
        ),
    )
    run.add_call(event, message, event.get("llm_response_id"))


def _result(run: Run, event: Event, text: str | None, *, failed: bool) -> None:
    call_id = as_text(event.get("tool_call_id")) or run.call_ids.get(str(event.get("action_id")))
    run.add(event, Message("tool", text, name=as_text(event.get("tool_name")), tool_call_id=call_id, is_error=failed))


def _observation(run: Run, event: Event) -> None:
    seen = section(event, "observation")
    text = _text(seen.get("content") or first(seen, "output", "message", "error"))
    if not seen.keys() & {"content", "output", "message"}:
        text = jsontext.dumps(seen)
    text = command_output(text or "", seen) if "exit_code" in seen else text
    _result(run, event, text, failed=bool(seen.get("is_error") or seen.get("error")))


def _external_call(run: Run, event: Event) -> None:
    """An agent behind the Agent Client Protocol reports a call as it starts, and again as it changes."""
    call_id, status = as_text(event.get("tool_call_id")), event.get("status")
    # Its title describes this one call, so the kind is the nearest thing to a tool's name.
    name = event["tool_kind"] if event.get("tool_kind") not in (None, "other") else event.get("title")
    call = make_call(call_id, name, event.get("raw_input"))
    if made := run.external_calls.get(call_id):
        made.function.arguments = call.function.arguments if event.get("raw_input") else made.function.arguments
    else:
        run.external_calls[call_id] = call
        run.add_call(event, Message("assistant", None, tool_calls=[call]), None)
    if status in ("completed", "failed"):
        del run.external_calls[call_id]
        shown = [section(block, "content") or block for block in event.get("content") or ()]
        _result(run, event, result_text(event.get("raw_output") or shown or None), failed=status == "failed")


def _agent_error(run: Run, event: Event) -> None:
    _result(run, event, as_text(event.get("error")), failed=True)


def _rejection(run: Run, event: Event) -> None:
    _result(run, event, f"Rejected by the user: {event.get('rejection_reason')}", failed=True)


def _condensation(run: Run, event: Event) -> None:
    run.add(event, Message("user", as_text(event.get("summary")), mark="summary"))


def _failure(run: Run, event: Event) -> None:
    run.trace.error = f"{event.get('code')}: {event.get('detail')}"


def _state(run: Run, event: Event) -> None:
    trace, value = run.trace, event.get("value")
    state = section(value) if event.get("key") == "full_state" else {str(event.get("key")): value}
    trace.usage = usage_in(section(state, "stats")) or trace.usage
    used = section(state, "stats", "usage_to_metrics")
    models = (section(metrics).get("model_name") for use, metrics in used.items() if use != "condenser")
    trace.model = as_text(next(models, None)) or trace.model
    add_status(trace, state.get("execution_status"))


def add_status(trace: Trace, status: object) -> None:
    trace.open &= status not in ("finished", "error", "stuck")
    if status in ("error", "stuck"):
        trace.error = trace.error or f"the run stopped with the status {status}"


_STEPS: dict[str, Callable[[Run, Event], None]] = {
    "SystemPromptEvent": _system,
    "MessageEvent": _message,
    "ActionEvent": _action,
    "ObservationEvent": _observation,
    "ACPToolCallEvent": _external_call,
    "AgentErrorEvent": _agent_error,
    "UserRejectObservation": _rejection,
    **dict.fromkeys(("Condensation", "CondensationSummaryEvent"), _condensation),
    "ConversationErrorEvent": _failure,
    "ConversationStateUpdateEvent": _state,
}
