"""A table of people's verdicts, as a spreadsheet saved it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from misstep.core.errors import InputError, suggestion
from misstep.core.label import VERDICT_WORDS, Label
from misstep.core.taxonomy import Impact, Verdict
from misstep.formats import PER_LABEL, SUMMARY_ROWS, is_blank, listed, match, read_number, read_rows
from misstep.review.spreadsheet import reference_to

_REQUIRED = ("trace", "reviewer", "verdict")
_ANSWERS = ("verdict", "impact", "step", "mode", "note")
_HEADINGS = 400
_EXPONENT = re.compile(r"\d(?:[.,]\d+)?E\+\d+")
_VERDICTS = {name: verdict for verdict, word in VERDICT_WORDS.items() for name in (word.replace(" ", "_"), verdict)}


def read_labels(path: str, lengths: Mapping[str, int], reviewer: str | None = None) -> list[Label]:
    """`lengths` has each known trace's number of steps. A row that nobody has filled in is passed over."""
    records, names = read_rows(path, "a table of labels")
    layout = match(names, PER_LABEL, {})
    given = {"reviewer": reviewer.strip()} if reviewer and reviewer.strip() else {}
    references = {reference_to(name): name for name in lengths} if "ref" in layout else {}
    if missing := [name for name in _REQUIRED if name not in layout | given]:
        raise InputError(f"{path}: it has no column called {missing[0]}. Its columns are: {listed(names)}.")
    labels = []
    for record in records:
        cells = {field: text for field, name in layout.items() if (text := _text(record.value.get(name)))}
        if cells.get("trace", "").lower() in SUMMARY_ROWS and "verdict" not in cells:
            continue
        if meant := references.get(cells.get("ref", "").lower()):
            cells["trace"] = meant
        try:
            labels += [label_from(given | cells, lengths)] if any(field in cells for field in _ANSWERS) else []
        except InputError as error:
            raise InputError(f"{path}:{record.line}: {error} Nothing was stored.") from None
    return labels


def has_answers(path: str) -> bool:
    """Whether a file is a table of labels that someone has written in."""
    try:
        records, names = read_rows(path, "a table of labels")
    except InputError:
        return b"verdict" in Path(path).read_bytes()[:_HEADINGS].replace(b"\0", b"").lower()
    layout = match(names, PER_LABEL, {})
    return any(_text(record.value.get(layout[field])) for record in records for field in _ANSWERS if field in layout)


def _text(cell: Any) -> str:
    return "" if is_blank(cell) else str(cell).replace("\r\n", "\n").strip()


def label_from(cells: Mapping[str, str], lengths: Mapping[str, int]) -> Label:
    """`cells` holds only what was filled in."""
    if missing := [name for name in _REQUIRED if name not in cells]:
        hint = " Fill it in, or name one for all such rows with --reviewer." * (missing[0] == "reviewer")
        raise InputError(f"the row has no {missing[0]}.{hint}")
    # A data frame writes whole numbers as 1.0, and a spreadsheet marks text with an apostrophe.
    spellings = (cells["trace"], cells["trace"].removesuffix(".0"), cells["trace"].removeprefix("'"))
    if (trace := next((each for each in spellings if each in lengths), None)) is None:
        hint = " A spreadsheet has turned it into a number. Format the column as text, and enter the id again."
        raise InputError(f"no trace has the id {cells['trace']}.{hint * bool(_EXPONENT.fullmatch(cells['trace']))}")
    step = read_number(cells["step"]) if "step" in cells else None
    if "step" in cells and (step is None or step != int(step) or not 0 <= step < lengths[trace]):
        raise InputError(f"the step is {cells['step']}, and {trace} has steps 0 to {lengths[trace] - 1}.")
    return Label(
        trace=trace,
        reviewer=cells["reviewer"],
        verdict=_verdict(cells["verdict"]),
        impact=_one_of(get_args(Impact), "impact", cells["impact"]) if "impact" in cells else None,
        step=None if step is None else int(step),
        mode=cells.get("mode"),
        note=cells.get("note"),
    )


def _verdict(cell: str) -> Verdict:
    """As the app says it, or as JSON does."""
    if (word := _word(cell)) in _VERDICTS:
        return _VERDICTS[word]
    hint = suggestion(word, _VERDICTS, "").replace("_", " ")
    raise InputError(f"the verdict is {cell}, and must be one of {', '.join(VERDICT_WORDS.values())}. {hint}".strip())


def _one_of(choices: tuple[Any, ...], field: str, cell: str) -> Any:
    if (word := _word(cell)) not in choices:
        hint = suggestion(word, choices, "")
        raise InputError(f"the {field} is {cell}, and must be one of {', '.join(choices)}. {hint}".strip())
    return word


def _word(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())
