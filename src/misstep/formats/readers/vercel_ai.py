"""The Vercel AI SDK's result of `generateText`, or its `steps` alone, from version 4 on."""

from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.dialects.approvals import held_in, note_held_calls
from misstep.formats.dialects.messages import read_message, read_messages
from misstep.formats.dialects.payloads import offered_tools, request_messages, sampler_in
from misstep.formats.fields import Json, as_text, first, is_true, section, sections
from misstep.formats.reader import NO_PROMPT, Context, Found, Reader
from misstep.formats.readers.chat import read_trace
from misstep.formats.record import Record
from misstep.formats.usage import read_usage

_SAID = ("text", "reasoning", "file", "tool-call")
# A result repeats these from its steps. `usage` is the last step's alone from version 5 on.
_REPEATED = frozenset(
    "steps result prompt text content reasoning reasoningText reasoningDetails files sources toolCalls toolResults "
    "staticToolCalls staticToolResults dynamicToolCalls dynamicToolResults finishReason usage totalUsage warnings "
    "request response providerMetadata experimental_providerMetadata initialResponseMessages _output".split()
)


class VercelAiReader(Reader):
    name = "vercel-ai"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loose: list[Record] = []

    @staticmethod
    def recognises(value: Any) -> bool:
        if isinstance(value, list):
            return bool(value) and _is_step(value[0])
        if not isinstance(value, dict) or value.keys().isdisjoint(("steps", "result", "finishReason", "toolResults")):
            return False
        if steps := _steps_in(value):
            return not _repeats_steps(value.get("messages"), steps)
        return _is_step(value)

    @staticmethod
    def stands_alone(value: Any) -> bool:
        return bool(_steps_in(value))

    def read(self, record: Record) -> Iterator[Found]:
        run = {"steps": record.value} if isinstance(record.value, list) else record.value
        is_loose = not _steps_in(run)
        if self._loose and not (is_loose and _follows(record, self._loose[-1])):
            yield from self.finish()
        if is_loose:
            self._loose.append(record)
        else:
            yield Found(self._read_run(run, record.line), record.line)

    def finish(self) -> Iterator[Found]:
        loose, self._loose = self._loose, []
        if loose:
            run = {"prompt": loose[0].value.get("prompt"), "steps": [record.value for record in loose]}
            yield Found(self._read_run(run, loose[0].line), loose[0].line)

    def _read_run(self, run: Json, line: int) -> Trace:
        steps = _steps_in(run)
        if not steps:
            raise InputError("not a result of generateText: it has no `steps`")
        beside = {key: value for key, value in run.items() if key not in _REPEATED}
        trace = read_trace(beside | {"messages": run.get("messages") or []}, lambda message: self.warn(line, message))
        request = section(steps[0], "request")
        sent = request.get("messages") or request.get("body")
        if not run.get("messages"):
            trace.messages = _opening(trace.messages, request_messages({"prompt": run.get("prompt")}), sent)
        if all(message.role != "user" for message in trace.messages):
            trace.gaps = [*trace.gaps, NO_PROMPT]
        trace.messages += read_messages(_approved_results(section(run, "result") or run, steps[0]))
        for step in steps:
            trace.messages += _read_step(step)
        trace.model = trace.model or as_text(section(steps[-1], "response").get("modelId"))
        trace.tools = trace.tools or offered_tools(request.get("body"))
        trace.sampler = trace.sampler or sampler_in(request.get("body"))
        # A call with no result waits for a person's approval, or for the client to run it.
        trace.open = is_true(run.get("open")) or len(_results(steps[-1])) < len(_calls(steps[-1]))
        return trace


def _is_step(value: Any) -> bool:
    step = section(value)
    if step.keys().isdisjoint(("finishReason", "toolResults")) or not step.keys().isdisjoint(("role", "messages")):
        return False
    return isinstance(step.get("toolCalls"), list) or isinstance(step.get("content"), list)


def _steps_in(value: Any) -> list[Json]:
    steps = (section(value, "result") or section(value)).get("steps")
    return sections(steps) if isinstance(steps, list) and steps and _is_step(steps[0]) else []


def _repeats_steps(messages: Any, steps: list[Json]) -> bool:
    """The messages are the whole conversation, and not only its prompt."""
    if not isinstance(messages, list) or not messages:
        return False
    last = section(messages[-1])
    answered = {section(part).get("toolCallId") for part in sections(last.get("content"))}
    return last.get("role") == "assistant" or any(call.get("toolCallId") in answered for call in _calls(steps[-1]))


def _follows(step: Record, earlier: Record) -> bool:
    """Steps are saved as a list, or a line at a time from `onStepFinish`."""
    if step.array or earlier.array:
        return step.array == earlier.array
    if "stepNumber" in step.value or "stepType" in step.value:
        return not (step.value.get("stepNumber") == 0 or step.value.get("stepType") == "initial")
    return bool(_results(earlier.value))


def _opening(system: list[Message], prompt: list[Message], sent: Any) -> list[Message]:
    """What was saved beside the result, filled in from the first request to the provider."""
    requested = request_messages(sent)
    system = system or [message for message in requested if message.role == "system"]
    return system + (prompt or [message for message in requested if message.role != "system"])


def _calls(step: Json) -> list[Json]:
    parts = [part for part in sections(step.get("content")) if part.get("type") == "tool-call"]
    return parts or [call | {"type": "tool-call"} for call in sections(step.get("toolCalls"))]


def _results(step: Json) -> list[Json]:
    """As the model was shown them where that is known. A thrown error's own JSON is an empty object."""
    own = [*sections(step.get("toolResults")), *sections(step.get("content"))]
    shown = [part for message in _replied(step) for part in sections(message.get("content"))]
    found = {
        part.get("toolCallId"): part | {"type": "tool-result"}
        for part in (*map(_error_as_result, own), *shown)
        if part.get("type", "tool-result") == "tool-result"
    }
    return [found[call.get("toolCallId")] for call in _calls(step) if call.get("toolCallId") in found]


def _error_as_result(part: Json) -> Json:
    if part.get("type") != "tool-error":
        return part
    why = section(part, "error").get("message") or part.get("error") or "The tool threw an error."
    return part | {"type": "tool-result", "output": why, "isError": True}


def _replied(step: Json) -> list[Json]:
    """The step's own messages. Before version 7, those of the earlier steps come first."""
    return sections(section(step, "response").get("messages"))


def _approved_results(result: Json, step: Json) -> list[Json]:
    """A run that goes on after an approval opens with the results of the calls that were waiting."""
    opening = sections(result.get("initialResponseMessages")) or _replied(step)[:1]
    return [message for message in opening if message.get("role") == "tool"]


def _read_step(step: Json) -> list[Message]:
    parts = [part for part in sections(step.get("content")) if part.get("type") in _SAID]
    if not parts:
        parts = [{"type": "text", "text": step["text"]}] if step.get("text") else []
        parts += _calls(step)
    (said,) = read_message({"role": "assistant", "content": parts})
    thought = first(step, "reasoningText", "reasoning")
    said.reasoning = said.reasoning or (thought if isinstance(thought, str) else None)
    said.finish_reason, said.usage = as_text(step.get("finishReason")), read_usage(step.get("usage"))
    said.time = read_stamp(section(step, "response").get("timestamp"))
    note_held_calls([said], held_in(step.get("content")))
    results = _results(step)
    return [said, *(read_message({"role": "tool", "content": results}) if results else ())]
