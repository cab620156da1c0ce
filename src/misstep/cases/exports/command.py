"""Write a folder of cases for another evaluation tool. It needs no store."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from misstep.cases import exports, folder
from misstep.cases.case import Case
from misstep.cases.freezing.validation import without_secrets
from misstep.cases.replaying.command import load_cases
from misstep.cases.replaying.targets import File
from misstep.core.errors import InputError, MisstepError
from misstep.core.files import save_text

_FOLDERS = {"inspect": exports.for_inspect, "promptfoo": exports.for_promptfoo}
_NEEDS_A_JUDGE = "cannot be graded without a judge. `misstep replay --judge MODEL` runs them."


class Exported(Struct, kw_only=True):
    tool: str
    files: list[str]
    cases: list[str]
    left_out: list[str]
    """The ids of the judged cases, where the export grades and so would need a judge."""
    warnings: list[str]


def export_cases(cases: File, *, tool: str, to: File) -> Exported:
    """`to` is a file for braintrust, and a folder for inspect or promptfoo."""
    source, place = Path(cases), Path(to)
    if tool != "braintrust" and tool not in _FOLDERS:
        raise MisstepError(f"cannot export for {tool}. Choose braintrust, inspect or promptfoo.")
    if not source.exists():
        raise InputError(f"there is no folder or file {source}.")
    if not (held := list(map(without_secrets, load_cases(source)))):
        raise InputError(f"there is no case to export in {source}. `misstep freeze --to DIR` writes some.")
    judged = [case.id for case in held if case.is_judged]
    chosen = [case for case in held if not case.is_judged] if tool in _FOLDERS else held
    if not chosen:
        raise MisstepError(f"all the cases in {source} are judged, and {_NEEDS_A_JUDGE}")
    warnings = []
    if judged:
        fate = "left out" if tool in _FOLDERS else "tagged `judged`"
        warnings.append(f"judged cases are {fate} ({len(judged)} of {len(held)}), as they {_NEEDS_A_JUDGE}")
    if folder.read_trace_checks(source):
        warnings.append("checks on new traces are not exported. `misstep replay --traces PATH` runs them.")
    texts = _texts(chosen, tool, place)
    if any(file.resolve().is_relative_to(source.resolve()) for file in texts):
        raise MisstepError(f"an export to {place} would be mixed up with the cases in {source}. Write it elsewhere.")
    for file, text in texts.items():
        save_text(file, text)
    return Exported(
        tool=tool,
        files=[str(file) for file in texts],
        cases=[case.id for case in chosen],
        left_out=judged if tool in _FOLDERS else [],
        warnings=warnings,
    )


def _texts(cases: Sequence[Case], tool: str, place: Path) -> dict[Path, str]:
    if tool not in _FOLDERS:
        return {place: exports.for_braintrust(cases)}
    texts = {place / name: text for name, text in _FOLDERS[tool](cases).items()}
    if not (place / exports.CASES).exists() and (theirs := next(filter(Path.exists, texts), None)):
        raise MisstepError(f"{theirs} is not from an earlier export, and would be lost. Choose another folder.")
    # The config names the user's model.
    return {file: text for file, text in texts.items() if not (file.name == exports.PROMPTFOO_CONFIG and file.exists())}
