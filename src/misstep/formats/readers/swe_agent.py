"""SWE-agent's `.traj` files: the chat in `history`, and the steps again in `trajectory`."""

import posixpath
from collections.abc import Iterator
from typing import Any

from misstep.core import jsontext
from misstep.core.trace import Message, ToolCall, Trace
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_outcome, as_text, section
from misstep.formats.reader import Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

# Its own commands. Any other action is a line for the shell.
_COMMANDS = (
    "open goto scroll_up scroll_down create edit insert search_dir search_file find_file submit exit_forfeit".split()
)
_SAMPLER_KEYS = ("temperature", "top_p")


class SweAgentReader(Reader):
    name = "swe-agent"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        return any(map(_is_run, _attempts(section(value))))

    def read(self, record: Record) -> Iterator[Found]:
        stem, extension, _ = posixpath.basename(self.context.file).partition(".traj")
        for run in _attempts(record.value):
            trace = _read_run(run)
            # A run's file is named after its problem.
            trace.task = trace.task or (stem if extension else None)
            yield Found(trace, record.line)


def _attempts(value: dict[str, Any]) -> list[Any]:
    return value["attempts"] if isinstance(value.get("attempts"), list) else [value]


def _is_run(value: Any) -> bool:
    steps = section(value).get("trajectory")
    if not isinstance(steps, list) or value.keys().isdisjoint(("history", "info", "environment")):
        return False
    return section(steps[0]).keys() >= {"action", "observation"} if steps else value.keys() >= {"history", "info"}


def _read_run(run: dict[str, Any]) -> Trace:
    info, config = section(run, "info"), run.get("replay_config")
    config = jsontext.loads_or_none(config) if isinstance(config, str) else config
    model, stats = section(config, "agent", "model"), section(info, "model_stats")
    history = [entry for entry in run.get("history") or () if not section(entry).get("is_demo")]
    messages = _read_history(history)
    _add_missing_steps(messages, [section(step) for step in run["trajectory"]])
    return Trace(
        task=as_text(run.get("instance_id") or section(config, "problem_statement").get("id")),
        agent="swe-agent",
        model=as_text(model.get("name")),
        outcome=as_outcome(info.get("resolved")),
        sampler={key: model[key] for key in _SAMPLER_KEYS if model.get(key) is not None},
        stop_reason=as_text(info.get("exit_status")),
        open=not info.get("exit_status"),
        usage=read_usage({"input_tokens": stats.get("tokens_sent"), "output_tokens": stats.get("tokens_received")}),
        metadata={key: info[key] for key in ("submission", "model_stats") if info.get(key)},
        messages=messages,
    )


def _read_history(history: list[Any]) -> list[Message]:
    messages: list[Message] = []
    for entry in history:
        for message in read_message(entry):
            message.metadata = {}
            if message.role == "assistant" and not message.tool_calls and (call := _call_in(entry)):
                message.content, message.tool_calls = as_text(entry.get("thought", message.content)), [call]
            elif message.role == "tool":
                message.tool_call_id = message.tool_call_id or as_text(
                    next(iter(entry.get("tool_call_ids") or ()), None)
                )
            elif message.role == "user" and messages and messages[-1].tool_calls:
                message.role = "tool"
            elif message.role == "user" and messages and messages[-1].role in ("assistant", "tool"):
                message.mark = "injected"
            messages.append(message)
    return messages


def _call_in(step: dict[str, Any]) -> ToolCall | None:
    action = str(step.get("action") or "").strip()
    if not action:
        return None
    name, *rest = action.split(maxsplit=1)
    if name not in _COMMANDS:
        return make_call(None, "bash", {"command": action})
    return make_call(None, name, {"path" if name in ("open", "create") else "text": rest[0]} if rest else {})


def _add_missing_steps(messages: list[Message], steps: list[dict[str, Any]]) -> None:
    """The history can stop short of the last step, or of its result."""
    turns = [message for message in messages if message.role == "assistant"]
    for turn, step in zip(turns, steps, strict=False):
        turn.metadata = {"execution_time": step["execution_time"]} if step.get("execution_time") else {}
    if messages and messages[-1].tool_calls and len(steps) >= len(turns):
        messages.append(_result_in(steps[len(turns) - 1], messages[-1].tool_calls[0]))
    for step in steps[len(turns) :]:
        if call := _call_in(step):
            messages += [Message("assistant", as_text(step.get("thought")), tool_calls=[call]), _result_in(step, call)]


def _result_in(step: dict[str, Any], call: ToolCall) -> Message:
    return Message("tool", as_text(step.get("observation")), tool_call_id=call.id)
