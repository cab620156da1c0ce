"""What `agreement` prints."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from misstep.core.terminal import table
from misstep.core.text import one_line
from misstep.judge import Concord, Disagreement, PanelReport, Precision, Threshold
from misstep.modes import verdict
from misstep.review.wording import PRECISION_CAVEAT, percent

_FEW_RUNS = 30


def print_agreement(screen: Console, report: PanelReport, *, limit: int) -> None:
    tables = (
        _pairs("reviewer", report.reviewers),
        _disagreements(report.disagreements[:limit]),
        _precisions(report.precisions[:limit]),
        _pairs("judge", report.concords),
        _levels(report.thresholds if report.concords else []),
    )
    if not (filled := [grid for grid in tables if grid.row_count]):
        screen.print(
            "No run has a verdict from two sources. Label some with `misstep serve` or `misstep label`, or judge with "
            "several --model."
        )
        return
    for grid in filled:
        screen.print(grid)
        screen.print()
    if hidden := max(len(report.disagreements) - limit, 0) + max(len(report.precisions) - limit, 0):
        screen.print(Text(f"{hidden:,} more rows. Raise --limit to see them.", "dim"))
    few = any(each.runs < _FEW_RUNS for each in (*report.reviewers, *report.concords))
    screen.print(Text(PRECISION_CAVEAT + " Figures from so few runs are rough." * few, "dim"))


def _pairs(kind: str, concords: Sequence[Concord]) -> Table:
    grid = table(kind, "against", "runs", "agreed", "kappa")
    for each in concords:
        names = (Text(one_line(name.partition(":")[2] or name)) for name in (each.judge, each.other))
        kappa = "undefined" if each.kappa is None else f"{each.kappa:.2f}"
        grid.add_row(*names, f"{each.runs:,}", f"{each.agreed:,}", kappa)
    return grid


def _disagreements(disputed: Sequence[Disagreement]) -> Table:
    grid = table("disagreement", "", "verdicts")
    for each in disputed:
        verdicts = ", ".join(
            f"{label.reviewer}: {verdict(label.verdict)}" + f" ({label.impact})" * bool(label.impact)
            for label in each.labels
        )
        grid.add_row(Text(one_line(each.trace)), "tied" * each.tied, Text(one_line(verdicts)))
    return grid


def _precisions(precisions: Sequence[Precision]) -> Table:
    grid = table("source", "people agree", "precision", "same step")
    for each in precisions:
        grid.add_row(
            Text(one_line(each.by)),
            f"{each.failed:,} of {each.flagged:,}",
            f"{percent(each.precision)} ({percent(each.low)} to {percent(each.high)})",
            f"{each.same_step:,} of {each.steps_named:,}" if each.steps_named else "",
        )
    return grid


def _levels(thresholds: Sequence[Threshold]) -> Table:
    grid = table("--agree", "coverage", "precision")
    for level in thresholds:
        precision = (
            "no labels"
            if level.precision is None
            else f"{level.precision:.0%} ({level.correct:,} of {level.labelled:,})"
        )
        grid.add_row(str(level.agree), f"{level.coverage:.0%} ({level.decided:,} of {level.runs:,})", precision)
    return grid
