"""Find a log's samples and its header, and read what they say of each run."""

import re
from collections.abc import Iterator
from typing import Any

from misstep.core.errors import InputError
from misstep.core.times import read_stamp
from misstep.core.trace import Trace
from misstep.formats.dialects.tool_schemas import read_tools
from misstep.formats.fields import Json, as_number, as_outcome, as_text, first, section
from misstep.formats.reader import Context, Found, Reader
from misstep.formats.readers.inspect.chunks import assembled, parts_of
from misstep.formats.readers.inspect.transcript import Transcript
from misstep.formats.record import Record
from misstep.formats.usage import read_usage, total_usage

# A log that is still being written has only the second.
_HEADERS = ("header.json", "_journal/start.json")
_MEMBER = re.compile(r"(.*/|)(?:header\.json|_journal/start\.json|samples/.+_epoch_\d+(?:/sample)?\.json)", re.DOTALL)
_BOOKKEEPING = ("_journal/", "header.json", "summaries.json", "reductions.json", "results.json")
_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0, "YES": 1.0, "NO": 0.0, "TRUE": 1.0, "FALSE": 0.0}
# A limit on tokens is a budget for the whole run, and must not read as a full context window.
_LIMITS = {"token": "cost limit, in tokens", "working": "working time limit"}
_KEPT = ("epoch", "total_time", "working_time", "choices")


class InspectReader(Reader):
    name = "inspect"
    priority = 1

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._root: str | None = None
        self._header: Json = {}

    @staticmethod
    def recognises(value: Any) -> bool:
        if not isinstance(value, dict):
            return False
        is_log = "version" in value and {"task", "model"} <= section(value, "eval").keys()
        return is_log or (
            {"id", "epoch", "target"} <= value.keys() and ("messages" in value or "message_refs" in value)
        )

    def read(self, record: Record) -> Iterator[Found]:
        value, member = record.value, _MEMBER.fullmatch(self.context.file)
        if member and member[1] != self._root:
            self._open_archive(member[1])
        if "message_refs" in value:
            value = assembled(value, self.context.file, self.context.files)
        if "eval" not in value:
            yield Found(_read_sample(value, self._header if member else {}), record.line)
            return
        if not value.get("samples") and not (member and self.context.files.under(f"{member[1]}samples")):
            self.warn(None, "the log holds no samples: none had finished, or it was written without them")
        for number, sample in enumerate(value.get("samples") or (), 1):
            try:
                yield Found(_read_sample(sample, value), record.line)
            except InputError as error:
                self.warn(record.line, f"sample {number}: {error}")
            except (TypeError, AttributeError, KeyError) as error:
                self.warn(record.line, f"sample {number}: not shaped as a sample is ({error})")

    def _open_archive(self, root: str) -> None:
        files = self.context.files
        files.used.update(name for name in files.under(root[:-1]) if name.removeprefix(root).startswith(_BOOKKEEPING))
        files.used.update(
            part for name in files.under(f"{root}samples", "sample.json") for part in parts_of(name, files)
        )
        headers = (section(value) for name in _HEADERS for value in files.load(root + name))
        self._root, self._header = root, next(headers, {})


def _read_sample(sample: Any, log: Json) -> Trace:
    if not isinstance(sample, dict) or "id" not in sample:
        raise InputError("a sample should be an object with an `id`")
    about, transcript = section(log, "eval"), Transcript(sample)
    scores = dict(_scores(sample))
    named = (first(about, "eval_id", "task_id"), sample.get("id"), sample.get("epoch"))
    grading = {name: section(score).get("explanation") for name, score in section(sample, "scores").items()}
    kept = {key: sample.get(key) for key in _KEPT} | {"sample": sample.get("metadata")}
    kept["grading"] = {name: why for name, why in grading.items() if why}
    error = as_text(section(sample, "error").get("message", sample.get("error")))
    invalidation = section(sample, "invalidation")
    # When one sample crashes, Inspect cancels the others that are under way.
    if error and error.startswith("CancelledError"):
        error, invalidation = None, {"reason": "the sample was cancelled before it ended"}
    return Trace(
        id=as_text(sample.get("uuid")) or ":".join(str(part) for part in named if part is not None),
        task="/".join(str(part) for part in (about.get("task"), sample.get("id")) if part is not None),
        agent=as_text(about.get("solver")),
        model=as_text(about.get("model") or section(sample, "output").get("model") or None),
        outcome=as_outcome(*scores.values()) if len(scores) == 1 else None,
        expected=sample.get("target") or None,
        scores=scores,
        sampler=section(about, "model_generate_config") | section(log, "plan", "config"),
        started_at=read_stamp(sample.get("started_at") or transcript.started_at or about.get("created")),
        stop_reason=_stop_reason(sample),
        error=error,
        invalid=as_text(invalidation.get("reason") or "the sample was invalidated") if invalidation else None,
        usage=_usage(section(sample, "model_usage"), about.get("model")),
        tools=read_tools(transcript.tools()),
        metadata={key: value for key, value in kept.items() if value},
        messages=transcript.messages(),
    )


def _scores(sample: Json) -> Iterator[tuple[str, float]]:
    # The oldest logs have one `score`.
    for scorer, score in (section(sample, "scores") or {"score": sample.get("score")}).items():
        value = section(score).get("value")
        parts = dict(enumerate(value)) if isinstance(value, list) else section(value)
        for name, part in ({f"{scorer}.{key}": part for key, part in parts.items()} or {scorer: value}).items():
            if (number := _GRADES.get(str(part).upper(), as_number(part))) is not None:
                yield name, number


def _stop_reason(sample: Json) -> str | None:
    if limit := as_text(section(sample, "limit").get("type")):
        return _LIMITS.get(limit, f"{limit} limit")
    choices = section(sample, "output").get("choices") or ()
    return "context limit" if any(choice.get("stop_reason") == "model_length" for choice in choices) else None


def _usage(by_model: Json, model: Any) -> dict[str, int]:
    """Any other model beside the one under test is usually a grader."""
    return total_usage(map(read_usage, [by_model[model]] if model in by_model else by_model.values()))
