"""Traces and spans as the OpenAI Agents SDK exports them."""

from collections.abc import Iterator
from typing import Any

from misstep.formats.dialects.payloads import sampler_in
from misstep.formats.fields import as_text, first, section
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span, SpanKind, nanoseconds
from misstep.formats.usage import read_usage

_KINDS: dict[str, SpanKind] = {
    "generation": "llm",
    "response": "llm",
    "function": "tool",
    "agent": "agent",
    "guardrail": "scorer",
}


class OpenAIAgentsReader(SpanReader):
    name = "openai-agents"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and value.get("object") in ("trace", "trace.span") and "id" in value

    def spans(self, value: dict[str, Any]) -> Iterator[Span]:
        if value["object"] == "trace":
            about = section(value, "metadata") | {"workflow": value.get("workflow_name")}
            yield Span(trace=str(value["id"]), session=as_text(value.get("group_id")), metadata=about)
            return
        data = section(value, "span_data")
        kind = _KINDS.get(str(data.get("type")), "other")
        yield Span(
            trace=str(value["trace_id"]),
            id=str(value["id"]),
            parent=as_text(value.get("parent_id")),
            name=as_text(data.get("name")),
            kind=kind,
            start=nanoseconds(value.get("started_at")),
            end=nanoseconds(value.get("ended_at")),
            input=data.get("input"),
            output=first(data, "output", "response"),
            tools=data.get("tools"),
            error=_error(section(value, "error")),
            model=as_text(data.get("model")),
            agent=as_text(data.get("name")) if kind == "agent" else None,
            sampler=sampler_in(data.get("model_config")),
            usage=read_usage(data.get("usage")),
        )


def _error(error: dict[str, Any]) -> str | None:
    parts = (error.get("message"), section(error, "data").get("error"))
    return ": ".join(str(part) for part in parts if part) or None
