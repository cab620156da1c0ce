"""A separate table of verdicts and scores, by trace id."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from misstep.core.errors import InputError
from misstep.core.trace import Outcome
from misstep.formats import columns
from misstep.formats.cells import is_blank, read_number, read_verdict
from misstep.formats.fields import section
from misstep.formats.files import Files
from misstep.formats.options import ReadOptions
from misstep.formats.record import Broken, Record
from misstep.formats.tables import Row
from misstep.formats.unpacking import READ_ERRORS, why_unreadable

ATTEMPTS = ("epoch", "trial")
"""What an evaluation calls each of its runs of one task."""
_NAMES = {
    "id": f"trace_id trace id run_id run {columns.PER_MESSAGE['id']} simulation_id sample_id instance_id sample "
    "task_id task task_name",
    "attempt": " ".join(ATTEMPTS),
    "outcome": f"{columns.PER_CONVERSATION['outcome']} resolved label status",
    "failed": columns.PER_CONVERSATION["failed"],
}
SUMMARY_ROWS = ("total", "totals", "grand total", "sum", "average", "mean")
_INSPECT_GRADES: dict[str, Outcome] = {"C": "pass", "I": "fail"}
_SWE_BENCH_LISTS = {"resolved_ids": "pass", "unresolved_ids": "fail", "empty_patch_ids": "fail"}
_WRAPPERS = ("outcomes", "results", "data", "rows")


class Key(NamedTuple):
    name: str
    attempt: float | None = None

    def __str__(self) -> str:
        return self.name if self.attempt is None else f"{self.name} (attempt {self.attempt:g})"


class OutcomeRow(NamedTuple):
    outcome: Outcome | None
    scores: dict[str, float]


def read_outcomes(path: str, options: ReadOptions) -> dict[Key, OutcomeRow]:
    """Raises InputError at the first row that is wrong, since a wrong verdict would spoil every rate."""
    records, names = read_rows(path, "a table of outcomes")
    # The option also describes the traces' own table, so a name that is absent here is no mistake.
    present = {columns.plain(name) for name in names}
    given = {field: name for field, name in options.columns.items() if columns.plain(name) in present}
    layout = columns.match(names, _NAMES, given)
    found_columns = f"Its columns are: {columns.listed(names)}."
    if "id" not in layout:
        raise InputError(f"{path}: no column of trace ids was found. {found_columns} Name it with --column id=NAME.")
    records = [record for record in records if str(record.value.get(layout["id"])).lower() not in SUMMARY_ROWS]
    scored = _score_columns(records, names, layout, options)
    outcomes: dict[Key, OutcomeRow] = {}
    for number, record in enumerate(records, 1):
        try:
            _add(outcomes, record.value, layout, scored)
        except InputError as error:
            item = f" (row {number})" if record.array else ""
            raise InputError(f"{path}:{record.line}{item}: {error}") from None
    if not any(row.outcome or row.scores for row in outcomes.values()):
        raise InputError(f"{path}: it has no outcomes or scores. {found_columns} Name one with --column outcome=NAME.")
    return outcomes


def read_rows(path: str, what: str) -> tuple[list[Record], list[str]]:
    """A table's rows, and the names of its columns."""
    try:
        records = list(_records(path))
    except READ_ERRORS as error:
        raise InputError(f"{path}: {why_unreadable(error).replace('not traces', f'not {what}')}") from None
    if not records:
        raise InputError(f"{path}: the table has no rows")
    return records, list({name: None for record in records for name in getattr(record.value, "columns", record.value)})


def _records(path: str) -> Iterator[Record]:
    with closing(Files(lambda _problem: None)) as files:
        for record in files.records(path):
            if isinstance(record, Broken):
                raise InputError(f"line {record.line}: {record.reason}")
            rows = _rows_in(record.value)
            for row in rows:
                if not isinstance(row, dict):
                    raise InputError(f"line {record.line}: a row should be an object with an id and an outcome")
                flat = row if isinstance(row, Row) else row | section(row, "scores")
                yield Record(flat, record.line, record.array or len(rows) > 1)


def _rows_in(value: Any) -> list[Any]:
    """JSON may wrap its rows in a list, or key them by id."""
    if isinstance(section(value).get("resolved_ids"), list):
        lists = _SWE_BENCH_LISTS.items()
        return [{"id": name, "outcome": outcome} for key, outcome in lists for name in value.get(key) or ()]
    if not isinstance(value, dict) or isinstance(value, Row) or columns.match(value, _NAMES, {}):
        return [value]
    if wrapped := next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), None):
        return list(wrapped)
    if all(isinstance(item, dict) for item in value.values()):
        return [{"id": key} | item for key, item in value.items()]
    if all(read_verdict(item) or read_number(item) is not None or item is None for item in value.values()):
        return [{"id": key, "outcome": item} for key, item in value.items()]
    return [value]


def _score_columns(
    records: list[Record], names: list[str], layout: dict[str, str], options: ReadOptions
) -> dict[str, bool]:
    """The columns that hold mostly numbers, and for each whether a comma in it is known to be decimal."""
    scored = {}
    for name in names:
        is_chosen = columns.plain(name) == columns.plain(options.score or "")
        if name in (layout["id"], layout.get("attempt")) or name.startswith(("column ", "Unnamed")):
            continue
        cells = [cell for record in records if not is_blank(cell := record.value.get(name))]
        numbers = [cell for cell in cells if read_number(cell, decimal_comma=True) is not None]
        # An outcome of 0.8 is a score, but a lone 2 among ones and zeros is a slip.
        is_graded = any((read_number(cell, decimal_comma=True) or 0) % 1 for cell in numbers)
        if is_chosen or (len(numbers) * 2 > len(cells) and (name not in layout.values() or is_graded)):
            shows_decimals = any("," in str(cell) and "." not in str(cell) and read_number(cell) for cell in numbers)
            scored[name] = shows_decimals or getattr(records[0].value, "delimiter", "") == ";"
    return scored


def _add(outcomes: dict[Key, OutcomeRow], row: dict[str, Any], layout: dict[str, str], scored: dict[str, bool]) -> None:
    if is_blank(row.get(layout["id"])):
        raise InputError(f"the row has nothing under {layout['id']}")
    key = Key(str(row[layout["id"]]).strip(), read_number(row.get(layout.get("attempt", ""))))
    outcome, scores = outcomes.get(key) or OutcomeRow(None, {})
    for field in ("outcome", "failed"):
        if field in layout and layout[field] not in scored and not is_blank(cell := row.get(layout[field])):
            verdict = read_verdict(cell, inverted=field == "failed") or _INSPECT_GRADES.get(str(cell))
            if verdict is None:
                raise InputError(f"{layout[field]} is {str(cell)[:40]!r}. Write pass or fail, or leave it empty.")
            if outcome not in (None, verdict):
                raise InputError(f"{str(key)[:80]} is given as both pass and fail. Keep one.")
            outcome = verdict
    for name, decimal_comma in scored.items():
        if not is_blank(cell := row.get(name)):
            number = read_number(cell, decimal_comma=decimal_comma)
            if number is None:
                raise InputError(f"{name} is {str(cell)[:40]!r}. Write a plain number, such as 1234 or 1.234.")
            if scores.setdefault(name, number) != number:
                raise InputError(
                    f"{str(key)[:80]} has two values of {name}, {scores[name]:g} and {number:g}. Keep one."
                )
    outcomes[key] = OutcomeRow(outcome, scores)
