"""What `codex exec --json` prints: a summary of each step, without the prompt or the model's own arguments."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from misstep.core.trace import Message, Trace
from misstep.formats.dialects.parts import make_call, result_text
from misstep.formats.fields import as_text, first, section
from misstep.formats.reader import NO_PROMPT, Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage, total_usage

Item = dict[str, Any]

_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_BOOKKEEPING = ("item.plan.delta", "request_user_input")


class _Use(NamedTuple):
    tool: object
    arguments: object
    result: object


def _command(item: Item) -> _Use:
    code, output = item.get("exit_code"), item.get("aggregated_output") or ""
    status = "Rejected by the user" if item.get("status") == "declined" else f"Exit code: {code}" * (code is not None)
    return _Use("exec_command", {"cmd": item.get("command")}, f"{status}\n{output}".lstrip())


def _mcp_call(item: Item) -> _Use:
    result = section(item, "error").get("message") or section(item, "result").get("content")
    return _Use(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"), result)


_USES: dict[str, Callable[[Item], _Use]] = {
    "command_execution": _command,
    "mcp_tool_call": _mcp_call,
    "file_change": lambda item: _Use("apply_patch", {"changes": item.get("changes")}, item.get("status")),
    "web_search": lambda item: _Use("web_search", {"query": item.get("query")}, "completed"),
    "todo_list": lambda item: _Use("update_plan", {"plan": item.get("items")}, "Plan updated"),
    "collab_tool_call": lambda item: _Use(item.get("tool"), {"message": item.get("prompt")}, item.get("agents_states")),
}


class CodexExecReader(Reader):
    name = "codex"
    takes_whole_file = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._found: Found | None = None
        self._items: dict[object, tuple[Item, bool]] = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        kind = section(value).get("type")
        return (kind == "thread.started" and "thread_id" in value) or (kind in _ITEM_EVENTS and "item" in value)

    def read(self, record: Record) -> Iterator[Found]:
        event = section(record.value)
        kind = event.get("type")
        if kind == "thread.started" and self._found and self._found.trace.id != event.get("thread_id"):
            yield from self.finish()
        if self._found is None:
            trace = Trace(
                id=as_text(event.get("thread_id")) or "", agent="codex", open=True, gaps=[NO_PROMPT], messages=[]
            )
            self._found = Found(trace, record.line)
        trace = self._found.trace
        if kind in _ITEM_EVENTS:
            item = section(event, "item")
            self._items[str(item.get("id", len(self._items)))] = (item, kind == "item.completed")
        elif kind in ("turn.started", "turn.completed", "turn.failed", "error"):
            # An error may be followed by a retry, so only the end of a turn settles its items.
            trace.messages += self._take_steps() if kind != "error" else []
            trace.open, trace.error = kind == "turn.started", as_text((section(event, "error") or event).get("message"))
            trace.usage = total_usage((trace.usage, read_usage(event.get("usage"))))
        elif kind not in ("thread.started", *_BOOKKEEPING):
            self.pass_over(kind)

    def finish(self) -> Iterator[Found]:
        found, self._found = self._found, None
        if found:
            found.trace.messages += self._take_steps()
            yield found

    def _take_steps(self) -> list[Message]:
        items, self._items = self._items, {}
        steps: list[Message] = []
        reasoning = None
        for item, is_complete in items.values():
            kind, text = str(first(item, "type", "item_type")), as_text(first(item, "text", "message"))
            if kind == "reasoning":
                reasoning = text
            elif kind in ("agent_message", "assistant_message", "plan"):
                steps.append(Message("assistant", text, reasoning=reasoning))
                reasoning = None
            elif kind in _USES:
                steps += _call_and_result(item, _USES[kind](item), reasoning)[: 1 + is_complete]
                reasoning = None
            elif kind != "error":
                self.pass_over(kind)
        return steps


def _call_and_result(item: Item, use: _Use, reasoning: str | None) -> list[Message]:
    call = make_call(item.get("id"), use.tool, use.arguments)
    failed = item.get("status") in ("failed", "declined")
    return [
        Message("assistant", None, tool_calls=[call], reasoning=reasoning),
        Message("tool", result_text(use.result), tool_call_id=call.id, is_error=failed),
    ]
