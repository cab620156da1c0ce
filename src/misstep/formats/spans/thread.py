"""One agent's model and tool spans, in order, to its conversation."""

from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.times import read_stamp
from misstep.core.trace import Message, ToolCall
from misstep.formats.conversation import Conversation, Slot, arguments_key
from misstep.formats.dialects import payloads
from misstep.formats.dialects.approvals import note_held_calls
from misstep.formats.dialects.parts import make_call
from misstep.formats.fields import section
from misstep.formats.spans.span import Span

# How ADK passes on what another agent did, and smolagents a step that failed.
_RELAYED = ("For context:", "Error:\nError ")


class Thread:
    """A call can show in the model's reply, as a tool's span and in later history. Any of the three may be absent."""

    def __init__(self) -> None:
        self.conversation = Conversation()
        self.asked = 0
        """How many messages the latest model call was given."""
        self._latest: Span | None = None
        self._latest_reply: list[Message] = []

    def add_model_call(self, span: Span, speaker: str | None) -> None:
        history, reply = history_of(span), reply_of(span)
        # Two instrumentations of one client record the same call side by side.
        if (
            self._latest
            and (span.start or 0) < (self._latest.end or 0)
            and reply
            and _content_of(reply) == _content_of(self._latest_reply)
        ):
            return
        self._latest, self._latest_reply, self.asked = span, reply, len(history)
        if links_of(span)[1]:
            self.conversation.extend(history)
        else:
            self.conversation.absorb(history)
        for message in reply:
            if message.role == "assistant":
                message.name, message.time = message.name or speaker, read_stamp(span.end or span.start)
            self.conversation.append(message)
        if last := next((message for message in reversed(reply) if message.role == "assistant"), None):
            last.usage, last.finish_reason = span.usage or last.usage, last.finish_reason or span.finish_reason
            last.metadata = last.metadata | _latency(span)

    def add_answer(self, request: list[Message], answer: list[Message]) -> None:
        """The end of a turn whose request and tool calls are here already."""
        is_whole_history = any(message.role == "user" for message in answer)
        *before, last = answer if is_whole_history else [*request, *answer]
        self.conversation.absorb(before)
        # Appended, because an agent may give the same answer twice.
        if last.role == "assistant" and not last.tool_calls:
            self.conversation.append(last)
        else:
            self.conversation.absorb([*before, last])

    def resume(self, tool: Span, model: Span) -> None:
        """A run that was paused starts again at its tool. The next model call has what came before."""
        history = history_of(model)
        made = max((step for step, message in enumerate(history) if message.role == "assistant"), default=-1)
        if made >= 0 and any(call.function.name in _spellings(tool.name or "") for call in history[made].tool_calls):
            note_held_calls([history[made]], [call.id for call in history[made].tool_calls])
            self.conversation.absorb(history[: made + 1])

    @property
    def awaits_a_started_call(self) -> bool:
        last = next(reversed(list(self.conversation.slots)), None)
        return last is not None and last.has_span and last.from_model and not last.result

    def awaits(self, name: str | None) -> bool:
        return any(
            slot.call.function.name == name and not (slot.has_span or slot.result) for slot in self.conversation.slots
        )

    def add_tool_call(self, span: Span, inner: list[Message], speaker: str | None) -> None:
        result = payloads.tool_result(span.output)
        call_id = span.call_id or (result.tool_call_id if result else None)
        call = make_call(call_id, span.name, payloads.tool_arguments(span.input))
        slot = self._slot_for(call)
        if slot is None:
            made = Message("assistant", None, name=speaker, tool_calls=[call], time=read_stamp(span.start))
            (slot,) = self.conversation.append(made, from_model=False)
        if slot.has_span or span.is_paused:
            note_held_calls([slot.message], [slot.call.id])
        slot.has_span, slot.inner = not span.is_paused, slot.inner + inner
        if span.error and not (result and result.content):
            result = Message("tool", span.error)
        if result:
            slot.result = replace(
                slot.result or result,
                is_error=result.is_error or bool(span.error),
                time=read_stamp(span.end),
                metadata=(slot.result or result).metadata | _latency(span),
            )

    def add_retrieval(self, span: Span) -> None:
        """No model asked for it, so it is context and not a call."""
        if (found := payloads.tool_result(span.output)) and found.content:
            self.conversation.append(
                Message("user", found.content, name=span.name, mark="injected", time=read_stamp(span.end))
            )

    def _slot_for(self, call: ToolCall) -> Slot | None:
        name, asked = call.function.name, arguments_key(call.function.arguments)
        spellings = _spellings(name)
        free = [slot for slot in self.conversation.slots if not slot.has_span]
        named = [slot for slot in free if slot.call.function.name in spellings]
        unanswered = [slot for slot in named if not slot.seen_in_history]
        by_id = [slot for slot in named or free if call.id and slot.call.id == call.id]
        by_arguments = [slot for slot in unanswered if arguments_key(slot.call.function.arguments) == asked]
        # Clocks differ, so a span may seem to start after the history that has its result. Then its id decides.
        likeliest = [slot for slot in by_id if slot in by_arguments] or [slot for slot in by_id if slot in unanswered]
        # A call that was put off for approval gets a second span when it runs.
        put_off = (
            slot
            for slot in self.conversation.slots
            if slot.from_model and not slot.result and slot.call.function.name in spellings
            if arguments_key(slot.call.function.arguments) == asked
        )
        return next(iter(likeliest or by_id or by_arguments or unanswered or put_off), None)


def _spellings(name: str) -> tuple[str, ...]:
    """A span's name may be the tool's with words round it, such as `running tool: x`."""
    return name, *name.replace(":", " ").split(), name.rsplit(".", 1)[0]


def links_of(span: Span) -> tuple[str | None, str | None]:
    """The id of its response, and of the one that it follows."""
    if span.response_id or span.follows:
        return span.response_id, span.follows
    return payloads.response_links(span.input, span.output)


def _latency(span: Span) -> dict[str, float]:
    """In seconds, to set beside the waits in a call's recording."""
    return {"latency": round((span.end - span.start) / 1e9, 3)} if span.start and span.end else {}


def history_of(span: Span) -> list[Message]:
    logged = [message for _, is_reply, message in sorted(span.events, key=lambda event: event[0]) if not is_reply]
    history = [
        message for message in payloads.request_messages(span.input or logged) if not _is_tool_definition(message)
    ]
    for message in history:
        if message.role == "user" and (message.content or "").startswith(_RELAYED):
            message.mark = "injected"
    if any(message.role == "system" for message in history):
        return history
    instructions = span.system or section(payloads.decoded(span.output)).get("instructions")
    return [*payloads.system_messages(instructions), *history]


def reply_of(span: Span) -> list[Message]:
    return payloads.reply_messages(span.output or [message for _, is_reply, message in span.events if is_reply][:1])


def _is_tool_definition(message: Message) -> bool:
    """Langfuse's LangChain handler lists the tools at the end of the prompt, as messages."""
    if message.role != "tool" or message.tool_call_id:
        return False
    return not section(jsontext.loads_or_none(message.content or "")).keys().isdisjoint(("function", "input_schema"))


def _content_of(messages: list[Message]) -> list[str]:
    texts = [message.content.strip() for message in messages if message.content]
    return texts + [arguments_key(call.function.arguments) for message in messages for call in message.tool_calls]
