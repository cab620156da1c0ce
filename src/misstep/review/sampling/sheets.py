"""A sample as tables: the blind sheet to label, and the review table of hypotheses."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import astuple

from misstep.core.text import as_markdown_text, count, printable
from misstep.core.trace import Trace
from misstep.modes import Step, steps_of
from misstep.review.sampling.records import Sample, SampleRow
from misstep.review.spreadsheet import reference_to, survives, without_formula
from misstep.review.wording import covered

TABLES = (".csv", ".md")

_ANSWERS = ("reviewer", "verdict", "impact", "step", "mode", "note")
_PROMPT = "system_prompt"
_PROPOSALS = {
    "machine_reason": "reason",
    "machine_risk": "risk",
    "machine_verdict": "verdict",
    "machine_impact": "impact",
    "machine_step": "step",
    "machine_mode": "proposed_mode",
    "machine_side": "attribution",
    "machine_observation": "observation",
}
_HYPOTHESES = {
    "source_id": "source_id",
    "reason": "reason",
    "probability": "probability",
    "time": "time",
    "excerpt": "excerpt",
    "expected_behaviour": "expected",
    "observation": "observation",
    "proposed_mode": "proposed_mode",
    "confidence": "confidence",
    "attribution": "attribution",
    "link": "link",
    "recording": "recording",
}
# Excel holds 32,767 UTF-16 units in a cell, and spills the rest into the next row.
_LONGEST_CELL = 30_000

Row = dict[str, object]


class Entry(Struct):
    row: SampleRow
    request: str
    expected: str | None
    run: Trace


def blind_sheet(ids: Sequence[str], entries: Sequence[Entry], *, with_proposals: bool) -> str:
    """The entries are masked, and `ids` has their true ids."""
    sheet: list[Row] = []
    prompts = [_prompt_cells(entry.run) for entry in entries]
    prompt_columns = dict.fromkeys(heading for prompt in prompts for heading in prompt)
    for name, entry, prompt in zip(ids, entries, prompts, strict=True):
        row, request, expected, trace = astuple(entry)
        proposals = {heading: getattr(row, field) for heading, field in _PROPOSALS.items() if with_proposals}
        sheet.append(
            {"row": row.position, "trace": row.trace}
            | dict.fromkeys(_ANSWERS)
            | {"time": row.time, "request": request, "expected": expected, "conversation": _transcript(trace)}
            | {heading: prompt.get(heading) for heading in prompt_columns}
            | {"link": row.link, "recording": row.recording}
            | {"ref": None if name == row.trace and survives(name) else reference_to(name)}
            | proposals
        )
    return _csv(_without_empty(sheet, ("time", "expected", "link", "recording", "ref")))


def review_table(sample: Sample, suffix: str) -> str:
    rows: list[Row] = [
        {"row": number} | {heading: getattr(row, field) for heading, field in _HYPOTHESES.items()}
        for number, row in enumerate(sample.rows, 1)
    ]
    rows = _without_empty(rows, ("link", "recording"))
    if suffix == ".csv":
        return _csv(rows)
    scope = f" ({sample.scope})" if sample.scope else ""
    about = (
        f"{count(len(rows), 'run')} of {sample.population:,}{scope}, seed {sample.seed}. {covered(sample.coverage)} "
        "Observations, modes and attributions are a machine's hypotheses. Only the random rows can give a rate."
    )
    about = " ".join((about, *sample.notes))
    headings = [heading.replace("_", " ").capitalize() for heading in rows[0]]
    cells = ([_markdown_cell(heading, value) for heading, value in row.items()] for row in rows)
    lines = (f"| {' | '.join(line)} |" for line in (headings, ["---"] * len(headings), *cells))
    return "\n".join((f"# Review sample {sample.number}", "", as_markdown_text(about), "", *lines, ""))


def _without_empty(rows: Sequence[Row], optional: Iterable[str]) -> list[Row]:
    empty = {heading for heading in optional if not any(row[heading] for row in rows)}
    return [{heading: value for heading, value in row.items() if heading not in empty} for row in rows]


def _csv(rows: Sequence[Row]) -> str:
    # Excel reads UTF-8 only after a byte order mark. The mark clings to the first heading, so that is `row`.
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            without_formula(_fitted(printable(cell))) if isinstance(cell, str) else cell for cell in row.values()
        )
    return f"\ufeff{text.getvalue()}"


def _fitted(text: str) -> str:
    if (units := _units(text)) <= _LONGEST_CELL:
        return text
    half = _LONGEST_CELL // (2 if units == len(text) else 4) - 100
    return f"{text[:half]}\n… [{len(text) - 2 * half:,} characters do not fit in a cell] …\n{text[-half:]}"


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _prompt_steps(trace: Trace) -> int:
    return len(list(takewhile(lambda message: message.role == "system" and not message.mark, trace.messages)))


def _prompt_cells(trace: Trace) -> Row:
    """A run is judged against its policy, so that is never cut: what one cell cannot hold goes on in the next."""
    opening = trace.messages[: _prompt_steps(trace)]
    text = printable("\n\n".join(message.content for message in opening if message.content))
    size = _LONGEST_CELL if _units(text) == len(text) else _LONGEST_CELL // 2
    parts = (text[start : start + size] for start in range(0, len(text), size))
    return {f"{_PROMPT}_{number}" if number > 1 else _PROMPT: part for number, part in enumerate(parts, 1)}


def _transcript(trace: Trace) -> str:
    """As whole as fits. Results are folded first."""
    rest = range(_prompt_steps(trace), len(trace.messages))
    opening = [f"[{step}] system: see the column {_PROMPT}" for step in range(rest.start)]
    whole, folded = (list(map(_line, steps_of(trace, rest, {}, full=full))) for full in (True, False))
    for roles in ((), ("tool",), ("tool", "system")):
        lines = ((folded if trace.messages[step].role in roles else whole)[n] for n, step in enumerate(rest))
        if _units(text := "\n".join((*opening, *lines))) <= _LONGEST_CELL:
            return text
    return "\n".join((*opening, *folded))


def _line(step: Step) -> str:
    said = " ".join(f"{each.call}({each.before})" if each.call else each.before for each in step.passages)
    return f"[{step.number}] {step.speaker}{' (error)' * step.is_error}: {said}"


def _markdown_cell(heading: str, value: object) -> str:
    if value and heading in ("link", "recording"):
        address = "".join(f"%{ord(each):02X}" if each in '<>()|\\"`' else each for each in str(value))
        return f"[{heading}]({address})"
    return "" if value is None else f"{value:.3g}" if isinstance(value, float) else as_markdown_text(str(value))
