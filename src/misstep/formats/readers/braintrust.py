"""Braintrust rows, from project logs or an experiment."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from misstep.core.problem import Problem
from misstep.formats.dialects.payloads import decoded, sampler_in
from misstep.formats.fields import as_scores, as_text, first, section
from misstep.formats.reader import Context, Found
from misstep.formats.spans.pool import SpanReader
from misstep.formats.spans.span import Span, SpanKind, nanoseconds
from misstep.formats.usage import read_usage

ORIGIN = "braintrust_span"
"""In a trace's metadata, the Braintrust row that it was read from."""
OPINION = "misstep"
"""In a Braintrust row's metadata, what misstep wrote back."""


_KINDS: dict[str, SpanKind] = {"llm": "llm", "tool": "tool", "score": "scorer"}


class BraintrustReader(SpanReader):
    name = "braintrust"
    priority = 1

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._rows: dict[str, tuple[str, str]] = {}
        self._versions: dict[str, int] = {}
        self._orphans: list[tuple[str, dict[str, Any]]] = []
        """Each with its file."""

    @staticmethod
    def recognises(value: Any) -> bool:
        return isinstance(value, dict) and (
            {"span_id", "root_span_id"} <= value.keys() or {"id", "_is_merge"} <= value.keys()
        )

    def spans(self, value: dict[str, Any]) -> Iterator[Span]:
        """An update may name only the row that it belongs to, and may come before it."""
        row = str(value.get("id"))
        self.context.ties.whole(self.context.file, f"row {row}" if "id" in value else None)
        if self._is_outdated(row, value):
            return
        if "span_id" in value and "root_span_id" in value:
            self._rows[row] = str(value["root_span_id"]), str(value["span_id"])
        self._orphans.append((self.context.file, value))
        if row in self._rows:
            updates = [each for _, each in self._orphans if str(each.get("id")) == row]
            self._orphans = [(file, each) for file, each in self._orphans if str(each.get("id")) != row]
            yield from (_read_row(each, *self._rows[row]) for each in updates)

    def _is_outdated(self, row: str, value: dict[str, Any]) -> bool:
        """The API lists the newest first, and can repeat a row as it was before. Merged in, that would undo an edit."""
        version = str(value.get("_xact_id"))
        if value.get("_is_merge") or "id" not in value or not version.isdecimal():
            return False
        # Two experiments may use the same ids.
        name = f"{first(value, 'experiment_id', 'project_id', 'root_span_id')} {row}"
        self._versions[name] = max(self._versions.get(name, 0), int(version))
        return int(version) < self._versions[name]

    def close(self) -> Iterator[Found]:
        for file, count in Counter(file for file, _ in self._orphans).items():
            why = f"updates to rows that are not in the input were passed over, {count} in all"
            self.context.report(Problem(file, None, why))
        yield from super().close()


def _read_row(row: dict[str, Any], trace: str, span_id: str) -> Span:
    attributes, metrics, about = (section(decoded(row.get(key))) for key in ("span_attributes", "metrics", "metadata"))
    parents = decoded(row.get("span_parents")) or [None]
    kind = "scorer" if attributes.get("purpose") == "scorer" else _KINDS.get(str(attributes.get("type")))
    # The client's wrapper notes each call that a reply asks for. The tool's own span comes later.
    if about.get("tool_type") == "function_call" and row.get("output") is None:
        kind, attributes = "other", attributes | {"name": None}
    return Span(
        trace=trace,
        id=span_id,
        parent=as_text(parents[0]),
        name=as_text(attributes.get("name")),
        kind=kind,
        start=nanoseconds(metrics.get("start") or (None if row.get("_is_merge") else row.get("created"))),
        end=nanoseconds(metrics.get("end")),
        order=str(attributes.get("exec_counter", "")).zfill(12) if attributes else "",
        version=str(row.get("_xact_id") or "").zfill(20),
        input=row.get("input"),
        output=row.get("output"),
        system=about.get("instructions") if kind == "llm" else None,
        tools=about.get("tools") or section(about, "invocation_params").get("tools"),
        error=as_text(row.get("error") or None),
        model=as_text(about.get("model")),
        session=as_text(first(about, "session_id", "sessionId", "thread_id", "conversation_id")),
        sampler=sampler_in(about.get("invocation_params"), about.get("params"), about),
        usage=read_usage(metrics),
        scores=as_scores(section(decoded(row.get("scores")))),
        expected=row.get("expected"),
        metadata={} if parents[0] else ({} if kind == "llm" else _without_opinion(about)) | _origin_of(row),
    )


def _without_opinion(about: dict[str, Any]) -> dict[str, Any]:
    """What misstep wrote back must not return as evidence."""
    return {key: value for key, value in about.items() if key != OPINION or "suspected_mode" not in section(value)}


def _origin_of(row: dict[str, Any]) -> dict[str, Any]:
    kind, field = ("experiment", "experiment_id") if row.get("experiment_id") else ("project_logs", "project_id")
    if not (row.get(field) and row.get("id")) or row.get("dataset_id"):
        return {}
    return {ORIGIN: {"object_type": kind, "object_id": row[field], "id": row["id"], "created": row.get("created")}}
