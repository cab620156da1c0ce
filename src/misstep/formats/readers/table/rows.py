"""A row's cells, by what they mean, to messages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from misstep.core.errors import InputError
from misstep.core.trace import Message, ToolCall
from misstep.formats import limits
from misstep.formats.cells import is_blank, read_python_calls, read_structure, read_verdict
from misstep.formats.columns import PER_MESSAGE, match
from misstep.formats.dialects.messages import is_message, read_message, read_messages
from misstep.formats.dialects.parts import make_call
from misstep.formats.dialects.payloads import reply_beside
from misstep.formats.fields import as_text, first, section
from misstep.formats.transcripts import read_transcript, role_of

# In these, "None" or "-" may be what was really said.
_VERBATIM = ("content", "input", "output")
_NEARLY_A_FULL_CELL = 32_000
_STRUCTURED = ("metadata", "usage", "scores", "sampler")


class Entry(NamedTuple):
    line: int
    fields: dict[str, Any]
    rest: dict[str, Any]
    """The cells that belong to no field, by their column's name."""


def read_entry(row: dict[str, Any], layout: dict[str, str], line: int) -> Entry:
    cells = {field: row[column] for field, column in layout.items() if row.get(column) is not None}
    fields = {field: cell for field, cell in cells.items() if field in _VERBATIM or not is_blank(cell)}
    if "date" in fields:
        date, time = fields.pop("date"), fields.get("time")
        is_clock = isinstance(time, str) and ":" in time[:3]
        fields["time"] = f"{date} {time}" if is_clock else time or date
    taken = set(layout.values())
    rest = {column: cell for column, cell in row.items() if column not in taken}
    return Entry(line, fields, rest | {key: structure(rest[key]) for key in _STRUCTURED if key in rest})


def structure(cell: Any) -> Any:
    value = read_structure(cell)
    if limits.nested_too_deeply(value):
        raise InputError(f"a cell is nested more than {limits.DEEPEST_NESTING} levels deep")
    return value


def messages_of(entry: Entry, earlier: Sequence[Message]) -> list[Message]:
    fields = entry.fields
    if "role" in fields:
        return _one_message(entry, earlier)
    if "messages" in fields and "input" not in fields:
        messages = _whole_conversation(fields["messages"])
        beside = reply_beside({name.lower(): cell for name, cell in entry.rest.items() if not is_blank(cell)}, messages)
        return messages + beside[1] if beside else messages
    if "content" in fields or fields.keys().isdisjoint(("input", "output", "tool_name", "tool_calls")):
        raise InputError("the row names no speaker" if "content" in fields else "the row holds no message")
    asked = _whole_conversation(fields["messages"]) if "messages" in fields else []
    asked += _side("user", fields.get("input"))
    # An input may repeat the conversation so far.
    if earlier and [(m.role, m.content) for m in asked[: len(earlier)]] == [(m.role, m.content) for m in earlier]:
        asked = asked[len(earlier) :]
    return [*asked, *_tool_steps(fields, Message("assistant", None)), *_side("assistant", fields.get("output"))]


def _one_message(entry: Entry, earlier: Sequence[Message]) -> list[Message]:
    fields = entry.fields
    role, content = role_of(fields["role"]) or fields["role"], fields.get("content")
    if role == "tool":
        return _result_row(entry, earlier)
    if isinstance(content, str) and isinstance(parts := structure(content), list) and _are_blocks(parts):
        content = parts
    if is_blank(content) and not fields.keys().isdisjoint(("tool_name", "tool_calls")):
        content = None
    said = read_message(entry.rest | {"role": str(role), "content": content, "name": fields.get("name")})
    if steps := _tool_steps(fields, said[-1]):
        return said[:-1] + steps
    if "arguments" in fields and content is None:
        raise InputError("the row has arguments but no tool's name. Name its column with --column tool_name=NAME.")
    said[-1].metadata |= {field: fields[field] for field in ("arguments", "result", "error") if field in fields}
    return said


def _are_blocks(parts: list[Any]) -> bool:
    kinds = ("text", "input_text", "output_text", "tool_use", "tool_result")
    return any(section(part).get("type") in kinds for part in parts)


def _result_row(entry: Entry, earlier: Sequence[Message]) -> list[Message]:
    """A tool's row may be all that the table has of the call, or repeat a call from a row above."""
    fields = {"tool_name": entry.fields.get("name"), "result": entry.fields.get("content")} | entry.fields
    result = _result(fields, entry.rest)
    if "arguments" in fields and not _is_awaited(result[0], earlier):
        return [Message("assistant", None, tool_calls=_calls(fields)), *result]
    return result


def _is_awaited(result: Message, earlier: Sequence[Message]) -> bool:
    answered = 0
    for message in reversed(earlier):
        if message.role == "user":
            break
        answered += message.role == "tool" and message.name == result.name
        answered -= sum(call.function.name == result.name for call in message.tool_calls)
        if answered < 0:
            return True
    return False


def _tool_steps(fields: dict[str, Any], speaker: Message) -> list[Message]:
    """The call that a row records, and its result if the row has that too."""
    calls = _calls(fields)
    if not calls:
        return []
    steps = [speaker] if speaker.role == "assistant" else [speaker, Message("assistant", None)]
    steps[-1].tool_calls = steps[-1].tool_calls or calls
    return steps + (_result(fields, {}) if "result" in fields or _failure(fields) else [])


def _calls(fields: dict[str, Any]) -> list[ToolCall]:
    if "tool_calls" in fields:
        listed = read_python_calls(fields["tool_calls"]) or structure(fields["tool_calls"])
        return read_message({"role": "assistant", "tool_calls": listed})[0].tool_calls
    arguments = fields.get("arguments")
    # JSON stays as it was written, and a Python literal becomes JSON.
    if isinstance(arguments, str) and arguments.startswith("{'"):
        arguments = structure(arguments)
    return [make_call(fields.get("tool_call_id"), fields["tool_name"], arguments)] if fields.get("tool_name") else []


def _failure(fields: dict[str, Any]) -> Any:
    """The error column holds a flag in some tables and a message in others."""
    if (error := fields.get("error")) and read_verdict(error, inverted=True) != "pass":
        return error
    flag = str(fields.get("is_error", "")).lower()
    return flag.startswith("err") or (flag != "ok" and read_verdict(flag, inverted=True) == "fail")


def with_tool_verdicts(entries: list[Entry]) -> list[Entry]:
    """A `success` column that is filled in only on the rows of tools is about the tools, not the run."""
    graded = [entry.fields for entry in entries if "outcome" in entry.fields]
    if all("role" in fields and ("tool_name" in fields or role_of(fields["role"]) == "tool") for fields in graded):
        for fields in graded:
            fields["is_error"] = read_verdict(fields.pop("outcome")) == "fail"
    return entries


def _result(fields: dict[str, Any], rest: dict[str, Any]) -> list[Message]:
    failure = _failure(fields)
    content = fields.get("result")
    if content is None and failure and not read_verdict(failure):
        content = failure
    about = {"name": fields.get("tool_name"), "tool_call_id": fields.get("tool_call_id"), "is_error": bool(failure)}
    return read_message(rest | about | {"role": "tool", "content": content})


def _whole_conversation(cell: Any) -> list[Message]:
    value = structure(cell)
    value = first(value, "messages", "transcript") if isinstance(value, dict) else value
    if isinstance(value, list):
        return read_messages([_with_role(item) for item in value])
    if isinstance(value, str) and value.lstrip().startswith(("[{", '{"')):
        cut = " A spreadsheet cuts a cell off at 32,767 characters." * (len(value) > _NEARLY_A_FULL_CELL)
        raise InputError(f"the messages are not valid JSON.{cut or ' Write the cell with json.dumps.'}")
    if messages := read_transcript(as_text(value) or ""):
        return messages
    raise InputError('the messages are neither a JSON list nor lines that begin "User:" and "Agent:"')


def _with_role(item: Any) -> Any:
    """A listed message may name its fields as a table would, such as `from` and `value`."""
    if not isinstance(item, dict):
        return item
    if not is_message(item):
        layout = match(item, {field: PER_MESSAGE[field] for field in ("role", "content")}, {})
        fields = {column: field for field, column in layout.items()}
        item = {fields.get(key, key): value for key, value in item.items()}
    return item | {"role": role} if (role := role_of(item.get("role"))) else item


def _side(role: str, cell: Any) -> list[Message]:
    """An input or an output is plain text, or messages."""
    value = structure(cell)
    value = value.get("messages", [value]) if isinstance(value, dict) else value
    if isinstance(value, list) and value and all(map(is_message, value)):
        return read_messages(value)
    return [] if cell is None else read_message({"role": role, "content": as_text(cell)})
