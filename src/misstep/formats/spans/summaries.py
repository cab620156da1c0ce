"""Spans that hold a request and its answer, with the tool calls that came between as spans below them."""

from misstep.core.trace import Message
from misstep.formats.dialects import payloads
from misstep.formats.fields import section
from misstep.formats.spans.span import Span
from misstep.formats.spans.thread import history_of, reply_of
from misstep.formats.spans.tree import SpanTree, has_content


def summarising_spans(tree: SpanTree) -> list[Span]:
    """An agent's span counts only where no model call has content, since those tell the same more exactly."""
    above_tools = {each.id for span in tree.spans if span.kind == "tool" for each in tree.ancestors(span)}
    models = [span for span in tree.spans if span.kind == "llm" and has_content(span)]
    if models:
        # A client that runs the tools itself may record its whole loop as one model call.
        return [span for span in models if span.id in above_tools and _is_an_answer(reply_of(span))]
    if payloads.question_in(tree.about.input):
        return [tree.about] * payloads.has_messages(tree.about.output)
    found: dict[str, Span] = {}
    for span in tree.spans:
        # A graph's output has every step, even where the spans below it were not saved.
        has_steps = span.id in above_tools or payloads.has_messages(span.output)
        is_agent = span.kind == "agent" or (span.kind != "tool" and has_steps)
        is_inner = any(each.id in found or each.kind == "tool" for each in tree.ancestors(span))
        if is_agent and not is_inner and request_of(span):
            found[span.id] = span
    return list(found.values())


def request_of(span: Span) -> list[Message]:
    if span.kind == "llm" or payloads.has_messages(span.input) or (span.events and not span.input):
        return history_of(span)
    question = payloads.question_in(span.input) or _only_text(span.input)
    return [*payloads.system_messages(span.system), Message("user", question)] if question else []


def answer_of(span: Span) -> list[Message]:
    """It may also repeat the request, and list the calls."""
    if span.kind == "llm" or (span.events and not span.output):
        return reply_of(span)
    if payloads.has_messages(span.output):
        return payloads.request_messages(span.output)
    answer = payloads.answer_in(span.output)
    return [Message("assistant", answer)] if answer else []


def _only_text(payload: object) -> str | None:
    """A decorator records a function's arguments under whatever names they have."""
    given = section(payloads.tool_arguments(payload))
    values = given["args"] if isinstance(given.get("args"), list) else given.values()
    texts = [value for value in values if isinstance(value, str)]
    return texts[0] if len(texts) == 1 else None


def _is_an_answer(reply: list[Message]) -> bool:
    return bool(reply) and not any(message.tool_calls for message in reply)
