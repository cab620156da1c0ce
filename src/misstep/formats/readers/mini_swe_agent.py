"""mini-swe-agent's trajectories: chat messages, with commands as tool calls or in fenced blocks."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.dialects.envelopes import whole_reply
from misstep.formats.dialects.messages import is_message, read_messages
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import as_outcome, as_text, first, first_section, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

_COMMAND = re.compile(
    r"```(?:mswea_bash_command|bash)[ \t]*\n((?:(?!```(?:mswea_bash_command|bash)[ \t]*\n).)*?)\n```"
    r"|<mswea_bash_command>((?:(?!<mswea_bash_command>).)*?)</mswea_bash_command>",
    re.DOTALL,
)
_OWN_WORDS = re.compile(r"mswea_bash_command|COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_SAMPLER_KEYS = ("temperature", "top_p", "seed", "max_tokens", "reasoning_effort")


class MiniSweAgentReader(Reader):
    name = "mini-swe-agent"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        is_named = str(section(value).get("trajectory_format")).startswith("mini-swe-agent")
        return is_named or ("mini_version" in section(value, "info") and "messages" in value)

    def read(self, record: Record) -> Iterator[Found]:
        trace = _read_run(record.value)
        stem, extension, _ = posixpath.basename(self.context.file).partition(".traj")
        is_in_own_folder = extension and posixpath.dirname(self.context.file).endswith(stem)
        trace.task = trace.task or (stem if is_in_own_folder else None)
        yield Found(trace, record.line)


class BareMiniSweAgentReader(Reader):
    """Older files are only the messages. They are known by the system prompt, or else read as any chat is."""

    name = "mini-swe-agent"
    priority = 1
    takes_whole_file = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._records: list[Record] = []

    @staticmethod
    def recognises(value: Any) -> bool:
        return section(value).get("role") == "system" and bool(_OWN_WORDS.search(str(value.get("content"))))

    def read(self, record: Record) -> tuple[()]:
        if is_message(record.value):
            self._records.append(record)
        else:
            self.pass_over(section(record.value).get("type"))
        return ()

    def finish(self) -> Iterator[Found]:
        records, self._records = self._records, []
        for _, group in groupby(records, key=lambda record: record.array):
            run = list(group)
            yield Found(_read_run({"messages": [record.value for record in run]}), run[0].line)


def _read_run(run: dict[str, Any]) -> Trace:
    info, given = section(run, "info"), run.get("messages")
    model = section(info, "config", "model")
    exits = [entry for entry in given if section(entry).get("role") == "exit"] if isinstance(given, list) else []
    ending = (section(exits[-1], "extra") if exits else {}) | {key: value for key, value in info.items() if value}
    messages = read_messages(
        [item for entry in given for item in _items_of(entry)] if isinstance(given, list) else given
    )
    # Version 1 ends with the text of its exit, which may be none.
    messages = messages[:-1] if messages and messages[-1].role == "user" and not messages[-1].content else messages
    for message in messages:
        _take_extra(message)
    _make_calls(messages)
    status = as_text(ending.get("exit_status"))
    submitted = any(_OWN_WORDS.search(call.function.arguments) for each in messages[-2:] for call in each.tool_calls)
    return Trace(
        task=as_text(run.get("instance_id")),
        agent="mini-swe-agent",
        model=as_text(model.get("model_name")),
        outcome=as_outcome(info.get("resolved")),
        sampler={key: value for key, value in section(model, "model_kwargs").items() if key in _SAMPLER_KEYS},
        stop_reason=status or ("Submitted" if submitted else None),
        error=as_text(first(ending, "traceback", "exception_str")),
        open=not (status or submitted),
        metadata={key: ending[key] for key in ("submission", "model_stats", "mini_version") if ending.get(key)},
        messages=messages,
    )


def _items_of(entry: Any) -> list[Any]:
    """With the Responses API, a turn is the whole response."""
    if section(entry).get("object") == "response":
        return list(entry.get("output") or ())
    extra = section(entry, "extra")
    if extra.get("interrupt_type") == "FormatError" and (refused := whole_reply(extra.get("response"))):
        # The reply that could not be run is kept only inside the complaint about it.
        return [
            *(reply | {"extra": {"response": extra["response"]}} for reply in refused),
            entry | {"extra": extra | {"response": None}},
        ]
    return [] if section(entry).get("role") == "exit" else [entry]


def _take_extra(message: Message) -> None:
    """The raw response in `extra` repeats the message, so only its counts are kept."""
    extra, message.metadata = section(message.metadata, "extra"), {}
    message.time = message.time or read_stamp(extra.get("timestamp"))
    message.usage = read_usage(section(extra, "response", "usage"))
    message.finish_reason = as_text(first_section(section(extra, "response").get("choices")).get("finish_reason"))
    if extra.get("interrupt_type") == "FormatError":
        message.mark = "injected"


def _make_calls(messages: list[Message]) -> None:
    """A turn with exactly one block is run. The reply to any other is a complaint about its format."""
    uses_tools = any(message.tool_calls for message in messages)
    for turn, reply in () if uses_tools else pairwise([*messages, Message("system", None)]):
        if turn.role != "assistant":
            continue
        text = turn.content or ""
        blocks = list(_COMMAND.finditer(text))
        if len(blocks) == 1 and not reply.mark:
            block = blocks[0]
            turn.tool_calls = [make_call(None, "bash", {"command": (block[1] or block[2] or "").strip()})]
            turn.content = (text[: block.start()] + text[block.end() :]).strip() or None
            reply.role = "tool" if reply.role == "user" else reply.role
        elif reply.role == "user":
            reply.mark = "injected"
