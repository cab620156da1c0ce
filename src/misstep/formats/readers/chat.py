"""Native traces, OpenAI chat and Anthropic messages: a list of messages, with or without an envelope."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from misstep.core import jsontext
from misstep.core.recording import Recording
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Source, Trace
from misstep.formats.dialects.approvals import awaits_approval
from misstep.formats.dialects.envelopes import is_no_step, langchain_id, whole_reply
from misstep.formats.dialects.messages import is_message, read_message, read_messages
from misstep.formats.dialects.payloads import REPLY_KEYS, reply_beside
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import as_numbers, as_outcome, as_text, first, is_true, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

T = TypeVar("T")

_MESSAGE_KEYS = ("messages", "traj", "conversation", "conversations", "history", "chat_history", "all_messages")
_PROMPT_KEYS = ("prompt", "input")
_ID_KEYS = ("id", "trace_id", "run_id", "conversation_id", "session_id")
_SAMPLER_KEYS = ("temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens")
_VERDICT_KEYS = ("passed", "success", "is_correct", "correct")
_SHORTEST_UNIQUE_ID = 16
_READ_KEYS = {*Trace.__struct_fields__, *_MESSAGE_KEYS, *_SAMPLER_KEYS, "system", "functions"}


class ChatReader(Reader):
    name = "chat"
    priority = -3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loose: list[Record] = []
        self._snapshot: tuple[list[Any], Found] | None = None

    @staticmethod
    def recognises(value: Any) -> bool:
        if isinstance(value, list):
            return any(map(is_message, value))
        if not isinstance(value, dict):
            return False
        return (
            "messages" in value
            or is_message(value)
            or is_no_step(value)
            or _messages_key(_flattened(value)) is not None
        )

    @staticmethod
    def stands_alone(value: Any) -> bool:
        if not isinstance(value, dict) or is_message(value) or is_no_step(value):
            return False
        return bool(as_text(value.get("id"))) or not _message_ids(_flattened(value))

    def is_continued_by(self, record: Record) -> bool:
        return bool(self._loose) and record.array == self._loose[0].array and bool(whole_reply(record.value))

    def read(self, record: Record) -> Iterator[Found]:
        value = record.value
        is_loose = is_message(value) or is_no_step(value) or self.is_continued_by(record)
        if self._loose and (not is_loose or record.array != self._loose[0].array):
            yield from self._gather_loose()
        if is_loose:
            self._loose.append(record)
            return
        envelope = {"messages": value} if isinstance(value, list) else _flattened(value)
        found = Found(read_trace(envelope, lambda message: self.warn(record.line, message)), record.line)
        # A graph's state is saved after each step. The messages' own ids show that it is one run, grown.
        ids, earlier = [] if found.trace.id else _message_ids(envelope), self._snapshot
        self._snapshot = (ids, found) if ids else None
        if earlier and not (len(ids) > len(earlier[0]) and ids[: len(earlier[0])] == earlier[0]):
            yield earlier[1]
        if not ids:
            yield found

    def finish(self) -> Iterator[Found]:
        snapshot, self._snapshot = self._snapshot, None
        if snapshot:
            yield snapshot[1]
        yield from self._gather_loose()

    def _gather_loose(self) -> Iterator[Found]:
        """Messages that stand alone, in an array or one to a line, are together one conversation."""
        loose, self._loose = self._loose, []
        messages = read_messages(
            [record.value for record in loose],
            lambda position, why: self.warn(loose[position].line, f"a message {why}"),
        )
        if messages:
            values = [record.value for record in loose]
            model = _last_stated(values, "model", "model_name") or _model_in(messages)
            session = _last_stated(values, "conversation_id")
            trace = Trace(messages=messages, model=model, session=session, open=awaits_approval(values))
            yield Found(trace, loose[0].line)


def _last_stated(values: Any, *keys: str) -> str | None:
    for value in reversed(values if isinstance(values, list) else []):
        if isinstance(value, dict) and not value.keys().isdisjoint(keys) and (stated := as_text(first(value, *keys))):
            return stated
    return None


def _model_in(messages: list[Message]) -> str | None:
    return _last_stated([message.metadata for message in messages if message.metadata], "model")


def _message_ids(envelope: dict[str, Any]) -> list[Any]:
    listed = envelope.get("messages")
    if not isinstance(listed, list) or not listed:
        return []
    ids = [langchain_id(each) for each in listed]
    return ids if isinstance(ids[0], str) and len(ids[0]) >= _SHORTEST_UNIQUE_ID else []


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """With `messages` where they are kept elsewhere: in a graph's saved state, or as a prompt beside its reply."""
    if _messages_key(record):
        return record
    if isinstance(section(record, "values").get("messages"), list):
        is_under_way = bool(record.get("next")) or record.get("status") in ("busy", "interrupted")
        return (
            {key: item for key, item in record.items() if key != "values"}
            | section(record, "values")
            | {"open": is_under_way}
        )
    prompt = next((key for key in _PROMPT_KEYS if isinstance(record.get(key), list)), None)
    if prompt and any(map(is_message, record[prompt])) and first(record, *REPLY_KEYS) is not None:
        return {"messages" if key == prompt else key: item for key, item in record.items()}
    return record


def _messages_key(envelope: dict[str, Any]) -> str | None:
    if "messages" in envelope:
        return "messages"
    lists = (key for key in _MESSAGE_KEYS if isinstance(envelope.get(key), list))
    return next((key for key in lists if any(map(is_message, envelope[key]))), None)


def read_trace(envelope: dict[str, Any], warn: Callable[[str], None]) -> Trace:
    """One conversation and the fields beside it. Fields that have no place of their own go to `metadata`."""
    messages = read_messages(listed := envelope[_messages_key(envelope) or "messages"])
    if beside := reply_beside(envelope, messages):
        envelope = {key: value for key, value in envelope.items() if key != beside[0]}
        messages += beside[1]
    if envelope.get("system") and not (messages and messages[0].role == "system"):
        messages[:0] = read_message({"role": "system", "content": envelope["system"]})
    trace = Trace(
        id=as_text(first(envelope, *_ID_KEYS)) or "",
        source_id=as_text(envelope.get("source_id")),
        task=as_text(first(envelope, "task", "task_id")),
        agent=as_text(envelope.get("agent")),
        model=as_text(envelope.get("model")),
        goal=as_text(envelope.get("goal")),
        expected=first(envelope, "expected", "expected_answer", "reference", "ground_truth"),
        sampler=section(envelope, "sampler") | {key: envelope[key] for key in _SAMPLER_KEYS if key in envelope},
        started_at=read_stamp(first(envelope, "started_at", "timestamp", "start_time", "created_at", "created")),
        stop_reason=as_text(first(envelope, "stop_reason", "termination_reason", "exit_status")),
        error=as_text(envelope.get("error") or None),
        open=is_true(envelope.get("open")),
        synthetic=is_true(envelope.get("synthetic")),
        generated=as_text(envelope.get("generated") or None),
        invalid=as_text(envelope.get("invalid") or None),
        session=as_text(first(envelope, "session", "thread_id", "session_id", "conversation_id")),
        gaps=[str(gap) for gap in envelope["gaps"]] if isinstance(envelope.get("gaps"), list) else [],
        usage=read_usage(envelope.get("usage")),
        tools=read_tools(first(envelope, "tools", "functions") or section(envelope, "toolConfig").get("tools")),
        metadata=_read_metadata(envelope),
        recording=_read_own(envelope.get("recording"), Recording),
        source=_read_own(envelope.get("source"), Source),
        messages=messages,
    )
    # A trace with a source was converted before, and must read back as it is.
    if trace.source is None:
        trace.model = trace.model or _model_in(messages)
        trace.session = trace.session or _last_stated(listed, "conversation_id")
        trace.open |= bool(envelope.get("__interrupt__")) or awaits_approval(listed)
    _read_grading(trace, envelope, warn)
    for key in ("source", "started_at", "recording"):
        if envelope.get(key) is not None and getattr(trace, key) is None:
            trace.metadata[key] = envelope[key]
    return trace


def _read_metadata(envelope: dict[str, Any]) -> dict[str, Any]:
    given = envelope.get("metadata")
    given = jsontext.loads_or_none(given) or given if isinstance(given, str) else given
    metadata = given if isinstance(given, dict) else {"metadata": given} if given else {}
    return {key: value for key, value in envelope.items() if key not in _READ_KEYS} | metadata


def _read_own(value: Any, kind: type[T]) -> T | None:
    """A record that misstep wrote. Anything else under its key is the source's, such as a link."""
    try:
        return msgspec.convert(value, kind) if isinstance(value, dict) else None
    except msgspec.ValidationError:
        return None


def _read_grading(trace: Trace, envelope: dict[str, Any], warn: Callable[[str], None]) -> None:
    scores = section(envelope, "scores") | ({"reward": envelope["reward"]} if "reward" in envelope else {})
    trace.scores = as_numbers(scores)
    if envelope.get("scores") and len(trace.scores) < max(len(scores), 1):
        trace.metadata["scores"] = envelope["scores"]
    verdicts = (envelope[key] for key in _VERDICT_KEYS if isinstance(envelope.get(key), bool))
    stated = envelope.get("outcome", next(verdicts, None))
    # A reward between 0 and 1 has no threshold that holds everywhere, so it stays a score.
    trace.outcome = as_outcome(envelope.get("reward") if stated in (None, "") else stated)
    if trace.outcome is None and stated not in (None, ""):
        trace.metadata["outcome"] = stated
        warn(f"the outcome {jsontext.dumps(stated)[:40]} is neither pass nor fail, so the run is read without one")
