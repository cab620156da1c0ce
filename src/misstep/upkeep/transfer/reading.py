"""Read a file that `store export` wrote."""

from collections.abc import Generator
from contextlib import closing
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from misstep.core.errors import InputError
from misstep.core.taxonomy import crosswalk
from misstep.core.times import read_stamp
from misstep.formats import READ_ERRORS, STDIN, Broken, Files, Record, why_unreadable
from misstep.upkeep.transfer.lines import (
    VERSION,
    DecisionLine,
    Header,
    JudgementLine,
    LabelLine,
    Line,
    RuleLine,
    SampleLine,
)

_NOT_AN_EXPORT = (
    "it does not start with the line that `misstep store export` writes first. "
    "Traces go to `misstep scan`, and a table of labels to `misstep label`"
)
_TYPES = {kind.__struct_config__.tag: kind for kind in get_args(Line)}
_NEEDED = {"merge": {"into"}, "split": {"into", "where"}}


class Export(NamedTuple):
    header: Header
    lines: list[tuple[int, Line]]
    """Each with its number in the file."""


def read_export(path: str) -> Export:
    """The first wrong line is an error."""
    with closing(_records(path)) as records:
        header, lines = None, []
        for record in records:
            try:
                if isinstance(record, Broken):
                    raise InputError(record.reason)
                if header is None:
                    header = _header(record.value)
                else:
                    lines.append((record.line, _line(record.value)))
            except (InputError, msgspec.ValidationError) as error:
                raise InputError(f"{path}:{record.line}: {str(error).replace('`$.', '`')}.") from None
    if header is None:
        raise InputError(f"{path}: {_NOT_AN_EXPORT}.")
    return Export(header, lines)


def _records(path: str) -> Generator[Record | Broken, None, None]:
    try:
        with closing(Files(lambda _problem: None)) as files:
            files.add([path] * (path == "-"))
            yield from files.records(STDIN if path == "-" else path)
    except READ_ERRORS as error:
        raise InputError(
            f"{path}: {why_unreadable(error).replace('not traces', 'not an export').rstrip('.')}."
        ) from None


def _header(value: Any) -> Header:
    if not isinstance(value, dict) or value.get("type") != Header.__struct_config__.tag:
        raise InputError(_NOT_AN_EXPORT)
    if isinstance(version := value.get("version"), int | float) and version > VERSION:
        raise InputError(
            f"a newer misstep wrote it, in version {version} of the format, and this one reads up to {VERSION}. "
            "Upgrade misstep to import it"
        )
    return msgspec.convert(value, Header, strict=False)


def _line(value: Any) -> Line:
    kind = str(value.get("type")) if isinstance(value, dict) else None
    if kind == Header.__struct_config__.tag:
        raise InputError("a second export starts here. Import each as a file of its own")
    if kind not in _TYPES:
        raise InputError(f"its type is {kind!r}, and a line must be an object whose type is one of {', '.join(_TYPES)}")
    line: Line = msgspec.convert(value, _TYPES[kind], strict=False)
    if fault := _fault_in(line):
        raise InputError(fault)
    times = {name: text for name in ("at", "retracted_at") if (text := getattr(line, name, None)) is not None}
    if unread := next((name for name, text in times.items() if not read_stamp(text)), None):
        raise InputError(f"`{unread}` is {times[unread]!r}, and must be a time such as 2026-03-01T09:30:00Z")
    return replace(line, **{name: read_stamp(text) for name, text in times.items()})


def _fault_in(line: Line) -> str | None:
    if isinstance(line, LabelLine) and line.step is not None and line.step >= line.run.steps:
        return f"the step is {line.step}, and the run has steps 0 to {line.run.steps - 1}"
    if isinstance(line, JudgementLine):
        return _fault_in_a_judgement(line)
    if isinstance(line, RuleLine) and line.pattern is not None and line.pattern not in crosswalk():
        return f"there is no pattern called {line.pattern}"
    if isinstance(line, DecisionLine):
        given, needed = {name for name in ("into", "where") if getattr(line, name)}, _NEEDED.get(line.action, set())
        if wrong := sorted(given ^ needed):
            return f"{line.action} {'takes no' if wrong[0] in given else 'needs'} `{wrong[0]}`"
        if any(mode.slug not in (line.mode, line.into) for mode in line.modes):
            return "`modes` may hold only the modes that the decision names"
    if isinstance(line, SampleLine):
        if not {pick.trace for pick in line.picks} <= set(line.population):
            return "a pick is not in the sample's population"
        if any(pick.reason == "random" and not 0 < (pick.probability or 0) <= 1 for pick in line.picks):
            return "a random pick needs a probability above 0 and at most 1"
    return None


def _fault_in_a_judgement(line: JudgementLine) -> str | None:
    said = line.judgement
    evidence = [part for part in (said.finding, said.diagnosis) if part]
    if any(part.by != line.by for part in (said, *evidence)):
        return f"the line is by {line.by}, and a part of it is by someone else"
    if any(not 0 <= part.step < line.run.steps for part in evidence):
        return f"it cites a step that the run, with steps 0 to {line.run.steps - 1}, does not have"
    if said.diagnosis and (
        not said.finding or (said.finding.kind, said.finding.step) != (said.diagnosis.kind, said.diagnosis.step)
    ):
        return "its diagnosis has no finding at that step"
    return (
        f"there is no pattern called {line.words.pattern}"
        if line.words and line.words.pattern not in crosswalk()
        else None
    )
