"""The end of `show`: why a run failed, how it differs from a sibling, and what its risk is made of."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from misstep.core.finding import Assessment, Contrast, Diagnosis, Finding, Pair
from misstep.core.terminal import print_fields, table
from misstep.core.text import count, one_line
from misstep.modes.views.wording import change_kind, fault

_MOST_PAIRS = 16
_LONGEST_CALL = 130


def print_diagnosis(screen: Console, diagnosis: Diagnosis, root: Finding) -> None:
    where = f"step {diagnosis.step} ({diagnosis.speaker})"
    sure = "" if diagnosis.confidence is None else f", confidence {diagnosis.confidence:.2f}"
    others = [
        ("" if position else "Or", f"step {each.step} ({each.speaker}), {each.confidence:.2f}. {each.why}")
        for position, each in enumerate(diagnosis.runners_up)
    ]
    if diagnosis.is_guess:
        guess = f"Unknown. The grader failed this run, and its likeliest root is {where}{sure}."
        print_fields(screen, ("Cause", guess), ("Why", root.explanation), *others, ("Next", diagnosis.fix))
        return
    verdict = {
        "label_problem": "The grader's verdict on this run may be wrong.",
        "bad_item": "The scenario may be at fault.",
        "harness_error": "A fault of the test, not of the agent.",
    }
    print_fields(
        screen,
        ("Cause", f"{diagnosis.cause} at {where}, {diagnosis.status} by {diagnosis.by}{sure}"),
        ("Why", root.explanation),
        *contrast_fields(root.contrast),
        ("Verdict", verdict.get(diagnosis.verdict)),
        ("Fault", fault(diagnosis)),
        ("Impact", diagnosis.impact + (", and cannot be undone" if diagnosis.irreversible else "")),
        ("Then", ", ".join(f"step {step}" for step in diagnosis.consequences)),
        ("Fix", f"{change_kind(diagnosis.fix_vector, diagnosis.side).capitalize()}. {diagnosis.fix}"),
        *others,
    )


def contrast_fields(contrast: Contrast | None) -> list[tuple[str, str]]:
    if contrast is None:
        return []
    source = f", as in {contrast.trace}" if contrast.trace else ""
    return [("Expected", contrast.expected + source), ("Actual", contrast.actual)]


def print_beside(screen: Console, assessment: Assessment, pairs: Sequence[Pair], *, full: bool) -> None:
    """The calls that differ are marked. A long run is cut down to those near the departure."""
    if not pairs or not (departure := assessment.departure) or not departure.contrast:
        return
    at = next((n for n, pair in enumerate(pairs) if pair.step is not None and pair.step >= departure.step), len(pairs))
    start = 0 if full else max(0, min(at - _MOST_PAIRS // 2, len(pairs) - _MOST_PAIRS))
    shown = pairs if full else pairs[start : start + _MOST_PAIRS]
    grid = table("", "step", "this run", "step", one_line(departure.contrast.trace or ""))
    for column in grid.columns[2::2]:
        column.ratio = 1
    grid.expand = True
    for pair in shown:
        is_root = pair.step == departure.step and not pair.same
        cells = (pair.step, pair.call, pair.sibling_step, pair.sibling_call)
        style = "bold red" if is_root else "dim" if pair.same else ""
        grid.add_row(
            "▶" if is_root else "" if pair.same else "≠", *(_cell(c, full=full or is_root) for c in cells), style=style
        )
    screen.print()
    screen.print(grid)
    if hidden := len(pairs) - len(shown):
        screen.print(Text(f"{count(hidden, 'call')} folded. --full shows everything.", "dim"))


def _cell(value: int | str | None, *, full: bool) -> Text:
    text = Text("" if value is None else one_line(str(value)))
    text.truncate(len(text) * 2 if full else _LONGEST_CALL, overflow="ellipsis")
    return text


def risk_fields(assessment: Assessment) -> list[tuple[str, str]]:
    return [
        ("" if position else "Risk", f"+{reason.weight:.1f} {reason.text}")
        for position, reason in enumerate(assessment.risk_reasons)
    ]
