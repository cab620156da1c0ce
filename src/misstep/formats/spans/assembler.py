"""The spans of one trace to a native trace."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from misstep.core.times import read_stamp
from misstep.core.trace import Message, Trace
from misstep.formats.continuations import awaits_more
from misstep.formats.dialects import payloads
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.spans.control_flow import settle_control_flow
from misstep.formats.spans.span import Span
from misstep.formats.spans.summaries import answer_of, request_of, summarising_spans
from misstep.formats.spans.thread import Thread
from misstep.formats.spans.tree import SpanTree, has_content
from misstep.formats.usage import total_usage

RELEASE = "service.version"
"""The key in a run's metadata."""


T = TypeVar("T")

_CUT = "The emitter dropped attributes, so part of the conversation is missing (raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT)."
_NO_CONTENT = "Model calls were recorded without their messages."
_OUTERMOST = 5


class Assembled(NamedTuple):
    trace: Trace
    lone_call: Span | None
    """Set where the trace is one model call and nothing else."""
    asked: int
    """How many messages its last model call was given."""


def assemble(records: Sequence[Span]) -> Assembled | None:
    """None if no agent was at work in it."""
    tree = SpanTree(records)
    halt = settle_control_flow([tree.about, *tree.spans])
    models = [span for span in tree.spans if span.kind == "llm"]
    outer = [tree.about, *(span for span in tree.spans[:_OUTERMOST] if span.kind in ("agent", "other", None))]
    question = _first(payloads.question_in(span.input) for span in outer if span is tree.about or _is_outer(tree, span))
    threads = _Threads(tree)
    thread = threads.build(None)
    messages = _with_question(list(thread.conversation.messages()), question)
    is_spoken = any(message.role == "user" and not message.mark for message in messages)
    if not any(span.kind in ("llm", "tool") for span in tree.spans) and not is_spoken:
        return None
    root = tree.root or Span(trace="")
    answer = payloads.answer_in(tree.about.output) or (root.kind != "llm" and payloads.answer_in(root.output))
    # Where no model call has content, the agent's span may lie under a web request's.
    agents = [] if any(map(has_content, models)) else [span for span in threads.outermost if span.kind == "agent"]
    answer = answer or _first(payloads.answer_in(span.output) for span in agents[-1:])
    error = (
        root.error or tree.about.error or _first(span.error for span in (*agents[-1:], *models[-1:] * (not tree.root)))
    )
    if (
        answer
        and not (error or halt)
        and awaits_more(messages)
        and answer.strip() != (messages[-1].content or "").strip()
    ):
        messages.append(Message("assistant", answer))
    gaps = [_CUT] * any(span.is_cut for span in models) + [_NO_CONTENT] * (not all(map(has_content, models)))
    is_lone_call = len(tree.spans) == 1 and bool(models)
    has_ended = root.end is not None and not is_lone_call and not gaps and bool(models or answer)
    # A tool that is waiting for approval, or for a result from outside, may leave only a span with no result.
    is_waiting = bool(halt) or (thread.awaits_a_started_call and bool(messages[-1].tool_calls))
    everything = [tree.about, *tree.spans]
    release = _first(span.release for span in (*models, *everything))
    trace = Trace(
        id=tree.about.trace,
        agent=_first(span.agent for span in everything) or _first(span.service for span in (*models, *everything)),
        model=_first(span.model for span in (*models, *everything)),
        expected=_first(span.expected for span in everything),
        scores={name: value for span in (*tree.every_span, tree.about) for name, value in span.scores.items()},
        sampler=_first(payloads.sampler_in(span.input, span.sampler) for span in models) or {},
        started_at=read_stamp(_first(span.start for span in everything)),
        error=error,
        stop_reason=None if error else halt,
        open=not error and (is_waiting or (not has_ended and (not messages or awaits_more(messages)))),
        session=_first(span.session for span in everything),
        gaps=gaps,
        usage=total_usage(span.usage for span in models),
        tools=_tools([span for span in tree.spans if span.kind in ("llm", "agent")]),
        metadata=({RELEASE: release} if release else {}) | root.metadata | tree.about.metadata,
        messages=messages,
    )
    return Assembled(trace, models[0] if is_lone_call else None, thread.asked)


def _first(values: Iterable[T | None]) -> T | None:
    return next(filter(None, values), None)


def _is_outer(tree: SpanTree, span: Span) -> bool:
    """No span above it has an input of its own."""
    return not any(each.input for each in tree.ancestors(span))


def _tools(spans: list[Span]) -> list[dict[str, object]]:
    offered = (
        read_tools(span.tools) or payloads.offered_tools(span.input) or payloads.offered_tools(span.output)
        for span in spans
    )
    return list({str(tool["function"].get("name")): tool for tools in offered for tool in tools}.values())


def _with_question(messages: list[Message], question: str | None) -> list[Message]:
    """The person's own words come first. What the program wrapped them in, or put before them, is not theirs."""
    if not question:
        return messages
    reply_at = next((step for step, message in enumerate(messages) if message.role == "assistant"), len(messages))
    if any(
        message.role == "user" and (message.content or "").strip() == question.strip()
        for message in messages[reply_at:]
    ):
        return messages
    opening = [m for m in messages[:reply_at] if m.role == "user" and not m.mark]
    own = next((m for m in opening if (m.content or "").strip() == question.strip()), None)
    if opening and not own and not any(question.strip() in (message.content or "") for message in opening):
        return messages
    for message in opening:
        message.mark = None if message is own else "injected"
    if own:
        return messages
    position = next((step for step, message in enumerate(messages) if message.role != "system"), len(messages))
    return [*messages[:position], Message("user", question), *messages[position:]]


def _resumed_by(spans: list[Span]) -> tuple[Span, Span] | None:
    """The tool's span that a run opens with, and the first model call after it."""
    steps = [span for span in spans if span.kind in ("llm", "tool")]
    model = next((span for span in steps if span.kind == "llm"), None)
    return (steps[0], model) if model and model is not steps[0] else None


def _open(thread: Thread, summary: Span) -> None:
    request = request_of(summary)
    if any(message.role == "assistant" for message in request):
        thread.conversation.absorb(request)
    else:
        thread.conversation.extend(request)


def _close(thread: Thread, summary: Span) -> None:
    if not summary.error and (answer := answer_of(summary)):
        thread.add_answer(request_of(summary), answer)


class _Threads:
    """Model calls under a tool's span are a sub-agent's, and make a conversation of their own."""

    def __init__(self, tree: SpanTree) -> None:
        self._tree = tree
        self._summaries = {span.id for span in summarising_spans(tree)}
        self._under: dict[str | None, list[Span]] = defaultdict(list)
        tools = {span.id for span in tree.spans if span.kind == "tool"}
        for span in tree.spans:
            self._under[
                _first(each.id for each in tree.ancestors(span) if each.id in tools and each is not span)
            ].append(span)
        self.outermost = list(self._under[None])
        """The spans that are no sub-agent's."""

    def build(self, owner: str | None) -> Thread:
        thread, spans = Thread(), self._under.pop(owner, [])
        speakers = {self._agent_of(span) for span in spans if span.kind == "llm"}
        if resumed := _resumed_by(spans):
            thread.resume(*resumed)
        summary: Span | None = None
        for span in [self._tree.about] * (owner is None and self._tree.about.id in self._summaries) + spans:
            speaker = self._agent_of(span) if len(speakers) > 1 else None
            if summary and self._comes_after(span, summary):
                _close(thread, summary)
                summary = None
            if span.id in self._summaries:
                _open(thread, summary := span)
            elif span.kind == "llm":
                thread.add_model_call(span, speaker)
            # Older integrations give a tool's span no type.
            elif span.kind == "tool" or (span.kind != "agent" and thread.awaits(span.name)):
                thread.add_tool_call(span, self._inner_messages(span), speaker)
            elif span.kind == "retriever" and owner is None:
                thread.add_retrieval(span)
        if summary:
            _close(thread, summary)
        return thread

    def _comes_after(self, span: Span, summary: Span) -> bool:
        is_later = (span.start or 0) >= (summary.end or 0) and summary not in self._tree.ancestors(span)
        return (is_later and summary is not self._tree.about) or span.id in self._summaries

    def _inner_messages(self, tool: Span) -> list[Message]:
        name = _first(self._agent_of(span, below=tool) for span in self._under.get(tool.id, ()) if span.kind == "llm")
        messages = self.build(tool.id).conversation.messages()
        return [replace(message, subagent=message.subagent or name or tool.name or "sub-agent") for message in messages]

    def _agent_of(self, span: Span, below: Span | None = None) -> str | None:
        above = takewhile(lambda each: each is not below, (span, *self._tree.ancestors(span)))
        return _first(each.agent or (each.name if each.kind == "agent" else None) for each in above)
