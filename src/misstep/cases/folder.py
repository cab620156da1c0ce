"""A folder of cases: one JSON Lines file for each mode, and one file of checks on new traces."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from misstep.cases.case import FORMAT_VERSION, Case, TraceCheck
from misstep.cases.replaying.grading import check_form
from misstep.core import jsontext
from misstep.core.errors import InputError, MisstepError
from misstep.core.files import read_text, save_text
from misstep.formats import read_messages

T = TypeVar("T")

TRACE_CHECKS = "trace-checks.json"


class Line(NamedTuple):
    """A case with its text, which is written back as it is."""

    file: Path
    text: str
    case: Case


class _Checks(msgspec.Struct):
    version: int
    checks: list[TraceCheck]


def read_cases(path: Path) -> list[Line]:
    """Of a folder and those within it, or of one file. Raises at the first that is wrong."""
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path] if path.is_file() else []
    lines: dict[str, Line] = {}
    for line in (line for file in files for line in _lines_of(file)):
        if (twin := lines.setdefault(line.case.id, line)) is not line:
            raise InputError(f"{line.file}: the id {line.case.id} is also that of a case in {twin.file.name}.")
    return list(lines.values())


def line_of(case: Case, file: Path) -> Line:
    return Line(file, jsontext.dump_lines([case]).rstrip(), case)


def with_confirmation(line: Line, confirmed: bool) -> Line:
    if line.case.metadata.confirmed == confirmed:
        return line
    fields = jsontext.loads(line.text)
    fields["metadata"] = fields.get("metadata", {}) | {"mode": line.case.metadata.mode, "confirmed": confirmed}
    return Line(line.file, jsontext.dump_lines([fields]).rstrip(), msgspec.convert(fields, Case))


def write_lines(file: Path, lines: Sequence[Line]) -> None:
    save_text(file, "".join(f"{line.text}\n" for line in lines))


def read_trace_checks(folder: Path, *, within: bool = False) -> list[TraceCheck]:
    """With `within`, also those of the folders within it."""
    checks: list[TraceCheck] = []
    for file in sorted((folder.rglob if within else folder.glob)(TRACE_CHECKS)):
        text = read_text(file)
        try:
            checks += _decoded(text, _Checks).checks
        except (ValueError, MisstepError) as error:
            raise InputError(f"{file}: {error}") from None
    return checks


def write_trace_checks(folder: Path, checks: Sequence[TraceCheck]) -> None:
    text = msgspec.json.format(msgspec.json.encode(_Checks(FORMAT_VERSION, list(checks))), indent=2)
    save_text(folder / TRACE_CHECKS, f"{text.decode()}\n")


def _lines_of(file: Path) -> Iterator[Line]:
    for number, text in enumerate(read_text(file).split("\n"), 1):
        if not text.strip() or _is_a_result(text):
            continue
        try:
            case = _decoded(text, Case)
            read_messages(case.input.messages)
            if not all("role" in message for message in case.input.messages):
                raise InputError("each message needs a role, as in OpenAI's chat API.")
            for assertion in case.expected.all:
                check_form(assertion)
        except (ValueError, MisstepError) as error:
            raise InputError(f"{file}:{number}: not a usable case: {str(error).replace('`$.', '`')}") from None
        case.metadata.mode = case.metadata.mode or file.stem
        yield Line(file, text, case)


def _is_a_result(text: str) -> bool:
    """A baseline may be kept beside the cases."""
    return text.startswith('{"case":') and {"case", "result"} <= set(jsontext.loads_or_none(text) or ())


def _decoded(text: str, kind: type[T]) -> T:
    fields = jsontext.loads(text)
    about = fields.get("metadata", fields) if isinstance(fields, dict) else None
    if isinstance(about, dict) and isinstance(version := about.get("version"), int) and version > FORMAT_VERSION:
        raise InputError("it was written by a newer misstep. Upgrade misstep to read it.")
    return msgspec.convert(fields, kind)
