"""A sample's conversation, with the timing, tools and sub-agents' work that only its events hold."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, digest
from misstep.formats.dialects.messages import read_message
from misstep.formats.dialects.parts import joined, result_text
from misstep.formats.fields import Json, as_text, first, first_section, section
from misstep.formats.usage import read_usage

_ATTACHMENT = "attachment://"
_HANDOFF = "transfer_to_"
_GRADING_SPANS = ("scorer", "scorers")
_DELEGATING_SPANS = ("agent", "tool", "subtask")
# What Inspect's own agents say to a model that stops without submitting.
_NUDGE = "Please proceed to the next step using your best judgement"


class Scope(NamedTuple):
    """The agent or tool inside which a model was called."""

    id: str = ""
    name: str | None = None
    is_grading: bool = False


class Generation(NamedTuple):
    scope: Scope
    event: Json
    choice: Json
    step: int | None
    """Where its output is among the sample's own messages."""


class Transcript:
    def __init__(self, sample: Json) -> None:
        self._attachments = section(sample, "attachments")
        self._pool = section(sample, "events_data").get("messages") or sample.get("message_pool") or []
        self._own = self._resolved(sample.get("messages") or _opening(sample.get("input")))
        if not isinstance(self._own, list) or not all(isinstance(message, dict) for message in self._own):
            raise InputError("its messages are not a list of objects")
        self._steps = {key: step for step, message in enumerate(self._own) for key in _keys(message)}
        events = sample.get("events") or section(sample, "transcript").get("events") or []
        self.started_at = events[0].get("timestamp") if events else None
        scoped = list(_scoped(events, Scope()))
        self._finished = {e.get("id"): first(e, "completed", "timestamp") for _, e in scoped if e["event"] == "tool"}
        self._generations = [self._generation(scope, event) for scope, event in scoped if event["event"] == "model"]
        self._main = {each.scope for each in self._generations if each.step is not None}

    def tools(self) -> list[Any]:
        offered = (each.event.get("tools") or () for each in self._generations if self._is_main(each.scope))
        return [self._resolved(tool) for tool in {tool["name"]: tool for tools in offered for tool in tools}.values()]

    def messages(self) -> list[Message]:
        made = {each.step: each for each in self._generations}
        from_events = self._from_events()
        messages = [
            message
            for step, own in enumerate(self._own)
            for message in (*self._read(own, made.get(step)), *from_events[step])
        ]
        return _with_handoffs_told_once(messages + from_events[-1])

    def _from_events(self) -> dict[int, list[Message]]:
        """What the sample's messages leave out, by the step that it follows."""
        found: dict[int, list[Message]] = defaultdict(list)
        seen: dict[Scope, set[str]] = defaultdict(lambda: {_keys(message)[0] for message in self._own})
        answers = (step for step, message in enumerate(self._own) if message.get("role") == "assistant")
        after = next(answers, len(self._own)) - 1
        # An agent that crashed, or that keeps its own history, leaves the sample with only its input.
        is_bare = after == len(self._own) - 1
        for each in self._generations:
            after = after if each.step is None else each.step
            if self._is_main(each.scope) and not is_bare:
                continue
            said = [*self._input_of(each.event), *filter(None, [each.choice.get("message")])]
            for message in said:
                if (key := _keys(message)[0]) not in seen[each.scope]:
                    seen[each.scope].add(key)
                    read = self._read(self._resolved(message), each if message is each.choice.get("message") else None)
                    for part in read:
                        part.subagent = None if self._is_main(each.scope) else each.scope.name
                    found[after] += read
        return found

    def _is_main(self, scope: Scope) -> bool:
        return scope.name is None or scope in (self._main or {self._generations[0].scope})

    def _generation(self, scope: Scope, event: Json) -> Generation:
        choice = self._resolved(first_section(section(event, "output").get("choices")))
        steps = (self._steps[key] for key in _keys(section(choice, "message")) if key in self._steps)
        return Generation(scope, event, choice, next(steps, None))

    def _input_of(self, event: Json) -> list[Json]:
        # A range of the pool is its start and end. Early logs give a lone message as its start alone.
        ranges = (self._pool[ref[0] : ref[1] if ref[1:] else ref[0] + 1] for ref in event.get("input_refs") or ())
        return event.get("input") or [message for messages in ranges for message in messages]

    def _resolved(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._resolved(item) for item in value]
        is_reference = isinstance(value, str) and value.startswith(_ATTACHMENT)
        return self._attachments.get(value.removeprefix(_ATTACHMENT), value) if is_reference else value

    def _read(self, message: Json, made: Generation | None) -> list[Message]:
        role, content = message.get("role"), message.get("content")
        if role == "tool":
            error, call_id = first(message, "error", "tool_error"), as_text(message.get("tool_call_id"))
            why = as_text(section(error).get("message", error))
            text = result_text(content)
            return [
                Message(
                    "tool",
                    text if why == text else joined(why, text),
                    name=as_text(message.get("function")),
                    tool_call_id=call_id,
                    is_error=bool(error),
                    time=read_stamp(self._finished.get(call_id)),
                )
            ]
        if isinstance(content, list):
            content = [piece for part in content for piece in _pieces(part)]
        read = read_message({"role": role, "content": content or None, "tool_calls": message.get("tool_calls")})
        if section(message, "metadata").get("summary") is True:
            read[0].mark = "summary"
        elif role == "user" and (read[0].content or "").lstrip().startswith(_NUDGE):
            read[0].mark = "injected"
        if made:
            read[0].time = read_stamp(first(made.event, "completed", "timestamp"))
            read[0].usage = read_usage(section(made.event, "output").get("usage"))
            read[-1].finish_reason = as_text(made.choice.get("stop_reason"))
        return read


def _with_handoffs_told_once(messages: list[Message]) -> list[Message]:
    """After a hand-off, Inspect retells the other agent's turns under its name, and their results as the user's."""
    handoffs = {
        call.id: f"[{call.function.name.removeprefix(_HANDOFF)}] "
        for message in messages
        for call in message.tool_calls
        if call.function.name.startswith(_HANDOFF) and not message.subagent
    }
    is_retold = False
    for message in messages if handoffs else ():
        if message.role == "assistant":
            is_retold = (message.content or "").startswith(tuple(handoffs.values()))
        elif message.role == "user" and is_retold:
            message.mark = "injected"
    return [
        message
        for message in messages
        if not (message.subagent and message.tool_call_id and message.tool_call_id in handoffs)
    ]


def _opening(given: Any) -> Any:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given or []


def _keys(message: Json) -> list[str]:
    """What tells a message from others, surest first. Older logs have no ids, and bridged agents change them."""
    calls = [call.get("id") for call in message.get("tool_calls") or ()]
    said = digest(message.get("role"), message.get("content"), calls, message.get("tool_call_id"))
    return [str(message["id"]), said] if message.get("id") else [said]


def _scoped(events: list[Json], outer: Scope) -> Iterator[tuple[Scope, Json]]:
    """The model and tool events of the agent's work, without the graders'."""
    spans: dict[Any, Scope] = {}
    for event in events:
        kind = event.get("event")
        if kind == "span_begin":
            parent = spans.get(event.get("parent_id"), outer)
            if event.get("type") in _DELEGATING_SPANS:
                parent = Scope(str(event.get("id")), str(event.get("name")), parent.is_grading)
            spans[event.get("id")] = Scope(is_grading=True) if event.get("type") in _GRADING_SPANS else parent
        elif kind == "step" and event.get("type") in _GRADING_SPANS:
            return
        elif kind in ("model", "tool", "subtask") and not (scope := spans.get(event.get("span_id"), outer)).is_grading:
            yield scope, event
            # Before spans, a tool's own events were nested in its event.
            inner = Scope(str(first(event, "id", "timestamp")), str(first(event, "function", "name")))
            yield from _scoped(event.get("events") or [], inner)


def _pieces(part: Any) -> list[Any]:
    kind = section(part).get("type")
    if kind == "tool_use":
        # A tool that the provider ran has its call and its result in one part.
        answer = {"id": part.get("id"), "response": part.get("error") or part.get("result")}
        return [part, {"type": "tool_call_response", "is_error": bool(part.get("error"))} | answer]
    if kind == "reasoning" and part.get("redacted"):
        return [{"type": "reasoning", "text": part.get("summary")}]
    return [part]
