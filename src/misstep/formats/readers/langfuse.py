"""Langfuse: a trace with its observations, from the UI or the API, or one observation a record."""

from collections.abc import Iterator
from typing import Any

from misstep.formats.dialects.payloads import decoded, sampler_in
from misstep.formats.fields import as_scores, as_text, first, section, sections
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span, SpanKind, nanoseconds
from misstep.formats.usage import read_usage

_KINDS: dict[str, SpanKind] = {
    "GENERATION": "llm",
    "TOOL": "tool",
    "AGENT": "agent",
    "RETRIEVER": "retriever",
    "EVALUATOR": "scorer",
    **dict.fromkeys(("SPAN", "CHAIN", "EVENT", "EMBEDDING", "GUARDRAIL"), "other"),
}


class LangfuseReader(SpanReader):
    name = "langfuse"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        is_whole = isinstance(value.get("observations"), list) and ("trace" in value or "id" in value)
        return is_whole or "observations" in section(value, "trace") or _is_observation(value)

    def spans(self, value: dict[str, Any]) -> Iterator[Span]:
        if _is_observation(value):
            yield _read_observation(value, None)
            return
        trace = section(value, "trace") or value
        yield Span(
            trace=str(trace["id"]),
            input=trace.get("input"),
            output=trace.get("output"),
            session=as_text(first(trace, "sessionId", "session_id")),
            scores=_scores(trace) | _scores(value),
            metadata={
                key: trace[key]
                for key in ("name", "tags", "release", "version", "userId", "metadata")
                if trace.get(key)
            },
        )
        # A list of traces names its observations by id alone.
        observations = (*(trace.get("observations") or ()), *(value.get("observations") or ()))
        yield from (_read_observation(each, str(trace["id"])) for each in observations if isinstance(each, dict))


def _is_observation(value: dict[str, Any]) -> bool:
    return str(value.get("type")) in _KINDS and "id" in value and first(value, "traceId", "trace_id") is not None


def _scores(holder: dict[str, Any]) -> dict[str, float]:
    return as_scores({str(score.get("name")): score.get("value") for score in sections(holder.get("scores"))})


def _read_observation(observation: dict[str, Any], trace: str | None) -> Span:
    attributes = section(decoded(observation.get("metadata")), "attributes")
    tool = as_text(first(attributes, "gen_ai.tool.name", "ai.toolCall.name"))
    failed, status = observation.get("level") == "ERROR", as_text(first(observation, "statusMessage", "status_message"))
    return Span(
        trace=trace or str(first(observation, "traceId", "trace_id")),
        id=str(observation["id"]),
        parent=as_text(first(observation, "parentObservationId", "parent_observation_id")),
        name=tool or as_text(observation.get("name")),
        kind="tool" if tool else _KINDS.get(str(observation.get("type")), "other"),
        start=nanoseconds(first(observation, "startTime", "start_time")),
        end=nanoseconds(first(observation, "endTime", "end_time")),
        input=observation.get("input"),
        output=observation.get("output"),
        tools=first(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")
        or section(decoded(attributes.get("model_request_parameters"))).get("function_tools"),
        call_id=as_text(first(attributes, "gen_ai.tool.call.id", "ai.toolCall.id")),
        error=status or "error" if failed else None,
        status=status,
        model=as_text(first(observation, "model", "providedModelName")),
        session=as_text(first(observation, "sessionId", "session_id")),
        sampler=sampler_in(first(observation, "modelParameters", "model_parameters")),
        usage=read_usage(decoded(first(observation, "usageDetails", "usage_details") or observation.get("usage"))),
    )
