"""One step of a trajectory: what was said, and what came back."""

import re
from typing import Any

from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.core.trace import Message
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import make_call, result_text
from misstep.formats.fields import Json, as_text, first, is_true, section, sections

_ERROR_FLAGS = ("is_error", "tool_result_is_error")
_XML_FIELDS = ("analysis", "plan", "task_complete")
_KEYSTROKES = re.compile(r"<keystrokes[^<>]*>")


def results_of(step: Any) -> list[Json]:
    return sections(section(step, "observation").get("results"))


def read_step(step: Json) -> list[Message]:
    if not isinstance(step.get("source"), str):
        raise InputError(f"step {step.get('step_id', '?')} has no source")
    own, *rest = read_message(
        {"role": step["source"], "content": step.get("message") or None, "usage": step.get("metrics")}
        | {key: step.get(key) for key in ("reasoning_content", "timestamp")}
    )
    calls = step.get("tool_calls") or ()
    own.tool_calls = [make_call(c.get("tool_call_id"), c.get("function_name"), c.get("arguments")) for c in calls]
    results = results_of(step)
    if own.role == "assistant" and results and not calls:
        _lift_commands(own)
    said = (result for result in results if own.tool_calls or result.get("content"))
    return [own, *rest, *(_read_result(result, own, section(step, "extra")) for result in said)]


def _read_result(result: Json, own: Message, step_extra: Json) -> Message:
    text, call_id = result_text(result.get("content")), as_text(result.get("source_call_id"))
    if not own.tool_calls and not call_id:
        # The output of a fenced command comes back as the user's turn. Anything else is the harness speaking.
        return Message(
            "user", text, mark=None if own.role == "assistant" and "```" in (own.content or "") else "injected"
        )
    extra = section(result, "extra") or (step_extra if len(own.tool_calls) == 1 else {})
    return Message("tool", text, tool_call_id=call_id, is_error=is_true(first(extra, *_ERROR_FLAGS)))


def _lift_commands(message: Message) -> None:
    """Terminus writes its commands into its reply, as JSON or XML. They share one screen, so they are one call."""
    text = message.content or ""
    reply = section(jsontext.loads_or_none(text[text.find("{") : text.rfind("}") + 1]))
    if isinstance(reply.get("commands"), list):
        typed = [as_text(section(command).get("keystrokes", command)) or "" for command in reply["commands"]]
    elif "<commands>" in text:
        reply = {name: text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip() for name in _XML_FIELDS}
        typed = [part.partition("</keystrokes>")[0] for part in _KEYSTROKES.split(text)[1:]]
    else:
        return
    if not typed and is_true(first(reply, "task_complete", "is_task_complete")):
        message.tool_calls = [make_call(None, "task_complete", None)]
    else:
        message.tool_calls = [make_call(None, "bash_command", {"keystrokes": "".join(typed)})]
    thoughts = (first(reply, "analysis", "state_analysis"), first(reply, "plan", "explanation"))
    message.content = "\n".join(str(thought) for thought in thoughts if thought) or None
