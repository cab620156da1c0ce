"""V0 events: an `action` with `args`, or an `observation` with `content` and `extras`."""

from typing import Any

from misstep.core.trace import Message, ToolCall
from misstep.formats.dialects.parts import make_call
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_text, first_section, section
from misstep.formats.readers.openhands.run import Event, Run, command_output
from misstep.formats.usage import read_usage

BODIES = {"action": "args", "observation": "extras"}

# The tool behind each action, for runs made without function calling.
_TOOLS = {
    "run": "execute_bash",
    "run_ipython": "execute_ipython_cell",
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "browse": "web_read",
    "browse_interactive": "browser",
    "task_tracking": "task_tracker",
    **{name: name for name in ("finish", "think", "delegate", "reject", "call_tool_mcp")},
}
_OBSERVED_ONLY = ("error", "user_rejected", "mcp", "success", "download")
_BOOKKEEPING = ("null", "change_agent_state", "recall", "condensation_request", "loop_recovery", "loop_detection")
_NOT_ARGUMENTS = ("thought", "blocking", "hidden", "confirmation_state", "is_confirmed", "keep_prompt", "impl_source")


def add(run: Run, event: Event) -> bool:
    """Returns whether the event is of a known type."""
    return _add_action(run, event) if "action" in event else _add_observation(run, event)


def _add_action(run: Run, event: Event) -> bool:
    kind, args = str(event["action"]), section(event, "args")
    text, by_agent = as_text(args.get("content")), event.get("source") == "agent"
    if kind == "message":
        run.add(event, Message("assistant" if by_agent else "user", text))
    elif kind == "system":
        run.trace.tools = read_tools(args.get("tools"))
        run.add(event, Message("system", text))
    elif kind == "condensation":
        run.add(event, Message("user", as_text(args.get("summary")), mark="summary"))
    elif kind not in _TOOLS and not event.get("tool_call_metadata"):
        return kind in _BOOKKEEPING
    elif by_agent:
        _add_call(run, event, kind, args)
        # A delegate's events go into the same stream, until the observation that answers this action.
        if kind == "delegate":
            run.delegates.append((as_text(args.get("agent")) or "delegate", run.call_ids[str(event.get("id"))]))
    else:
        run.add(event, Message("user", as_text(event.get("message") or args), mark="injected"))
    return True


def _add_call(run: Run, event: Event, kind: str, args: dict[str, Any]) -> None:
    about = section(event, "tool_call_metadata")
    response = section(about, "model_response")
    choice = first_section(response.get("choices"))
    said = section(choice, "message")
    text = (kind == "finish" and args.get("final_thought")) or (said.get("content") if said else args.get("thought"))
    message = Message(
        "assistant",
        as_text(text) or None,
        tool_calls=[_call_as_written(about, said) or _call_from_action(event, kind, args)],
        reasoning=as_text(said.get("reasoning_content")) or None,
        finish_reason=as_text(choice.get("finish_reason")),
        usage=read_usage(response.get("usage")),
    )
    run.trace.model = as_text(response.get("model")) or run.trace.model
    run.add_call(event, message, response.get("id"))


def _call_as_written(about: dict[str, Any], said: dict[str, Any]) -> ToolCall | None:
    for call in said.get("tool_calls") or ():
        if section(call).get("id") == about.get("tool_call_id"):
            function = section(call, "function")
            return make_call(call.get("id"), function.get("name"), function.get("arguments"))
    return None


def _call_from_action(event: Event, kind: str, args: dict[str, Any]) -> ToolCall:
    about = section(event, "tool_call_metadata")
    arguments = {key: value for key, value in args.items() if key not in _NOT_ARGUMENTS and value is not None}
    name = about.get("function_name") or _TOOLS.get(kind, kind)
    viewing = {"command": "view"} if kind == "read" and "edit" in name else {}
    return make_call(about.get("tool_call_id") or event.get("id"), name, viewing | arguments)


def _add_observation(run: Run, event: Event) -> bool:
    kind, extras = str(event.get("observation")), section(event, "extras")
    text = as_text(extras.get("formatted_output_and_error") or event.get("content")) or ""
    call_id = section(event, "tool_call_metadata").get("tool_call_id") or run.call_ids.get(str(event.get("cause")))
    if run.delegates and (kind == "delegate" or (call_id and call_id == run.delegates[-1][1])):
        call_id = run.delegates.pop()[1]
    if kind == "agent_state_changed":
        if extras.get("agent_state") == "error" and not run.delegates:
            run.trace.error = as_text(extras.get("reason")) or run.trace.error or "the agent stopped with an error"
    elif kind == "condense":
        run.add(event, Message("user", text, mark="summary"))
    elif kind == "recall":
        if known := {key: value for key, value in extras.items() if value and key != "recall_type"}:
            run.add(event, Message("user", as_text(known), mark="injected"))
    elif kind in _BOOKKEEPING or not (call_id or kind in _TOOLS or kind in _OBSERVED_ONLY):
        return kind in _BOOKKEEPING
    elif call_id or _awaits_result(run):
        failed = kind in ("error", "user_rejected") or extras.get("error") is True
        text = command_output(text, extras) if kind == "run" else text
        run.add(event, Message("tool", text, tool_call_id=as_text(call_id), is_error=failed))
    else:
        run.add(event, Message("user", text, mark="injected"))
    return True


def _awaits_result(run: Run) -> bool:
    return any(message.tool_calls for message in run.trace.messages[-1:])
