"""LangSmith runs: flat, nested in `child_runs`, or split by the SDK into a post and a patch."""

from collections.abc import Iterator
from typing import Any

from misstep.formats.dialects.payloads import decoded, sampler_in
from misstep.formats.fields import as_scores, as_text, first, section
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span, SpanKind, nanoseconds
from misstep.formats.usage import read_usage

_KINDS: dict[str, SpanKind] = {"llm": "llm", "chat_model": "llm", "tool": "tool", "retriever": "retriever"}
_BATCH_KEYS = ("post", "patch")


class LangSmithReader(SpanReader):
    name = "langsmith"
    priority = 1

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        is_batch = (
            bool(value) and value.keys() <= set(_BATCH_KEYS) and all(isinstance(runs, list) for runs in value.values())
        )
        return is_batch or ("id" in value and ("run_type" in value or "dotted_order" in value))

    def spans(self, value: dict[str, Any]) -> Iterator[Span]:
        if "id" in value:
            yield from _read_tree(value, None)
        for run in (run for key in _BATCH_KEYS for run in value.get(key) or ()):
            yield from _read_tree(run, None)


def _read_tree(run: dict[str, Any], parent: Span | None) -> Iterator[Span]:
    extra = section(decoded(run.get("extra")))
    about, settings = section(extra, "metadata"), section(extra, "invocation_params")
    parent_id = as_text(run.get("parent_run_id")) or (parent.id if parent else None)
    feedback = section(decoded(run.get("feedback_stats")))
    span = Span(
        trace=str(run.get("trace_id") or (parent.trace if parent else run["id"])),
        id=str(run["id"]),
        parent=parent_id,
        name=as_text(run.get("name")),
        kind=_KINDS.get(str(run["run_type"]), "other") if run.get("run_type") else None,
        start=nanoseconds(run.get("start_time")),
        end=nanoseconds(run.get("end_time")),
        order=str(run.get("dotted_order") or ""),
        input=run.get("inputs") or None,
        output=run.get("outputs") or None,
        tools=first(settings, "tools", "functions"),
        call_id=as_text(extra.get("tool_call_id")),
        error=_first_line(as_text(run.get("error"))),
        model=as_text(about.get("ls_model_name") or first(settings, "model", "model_name")),
        # The run's own `session_id` is the project's.
        session=as_text(first(about, "thread_id", "session_id", "conversation_id")),
        sampler=sampler_in(settings),
        usage=read_usage(about.get("usage_metadata") or section(run, "outputs").get("usage_metadata") or run),
        scores=as_scores({name: section(stats).get("avg") for name, stats in feedback.items()}),
        metadata={} if parent_id else {key: item for key, item in about.items() if not key.startswith(("ls_", "LANG"))},
    )
    yield span
    for child in run.get("child_runs") or ():
        yield from _read_tree(child, span)


def _first_line(error: str | None) -> str | None:
    """The SDK writes the exception and then its whole traceback."""
    return (error.partition("Traceback (most")[0].strip() or error) if error else None
