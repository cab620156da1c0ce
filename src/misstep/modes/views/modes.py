"""What `modes` and `modes show` print."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from misstep.core.quotes import readable
from misstep.core.terminal import SEVERITY_STYLES, print_fields, print_next, table
from misstep.core.text import count, one_line
from misstep.modes.mode import DoubtfulItem, Mode, Survey, Trend
from misstep.modes.views.causes import contrast_fields
from misstep.modes.views.wording import (
    DOUBTS,
    NOT_A_RATE,
    REPRODUCIBILITY,
    agreement,
    by_status,
    cost_of,
    decided,
    fault,
    grading,
    headline,
    impact,
    moment,
    proved,
    since_fixed,
    sparkline,
    support,
)

_IDS_NAMED = 5
_PERIODS_IN_A_ROW = 10


def print_modes(screen: Console, survey: Survey, options: list[str], *, limit: int, with_one_offs: bool) -> None:
    screen.print(Text.assemble((headline(survey), "bold"), (f" · {grading(survey.counts)}", "dim")))
    for status, modes in by_status(survey.modes):
        _print_table(screen, f"{status} mode", modes, limit)
    if with_one_offs or not survey.modes:
        _print_table(screen, "one-off", survey.one_offs, limit)
    for status, modes in by_status(survey.test_faults):
        _print_table(screen, f"{status} fault of the test", modes, limit)
    _print_table(screen, "friction, which the runs got past", survey.friction, limit)
    if with_one_offs:
        _print_table(screen, "rejected mode", survey.rejected, limit)
    screen.print()
    hidden = survey.modes and survey.one_offs and not with_one_offs
    print_fields(
        screen,
        (
            "One-offs",
            f"{count(len(survey.one_offs), 'cause')} too rare to be a mode. --all lists them." if hidden else None,
        ),
        ("Rejected", f"{len(survey.rejected):,}. --all lists them." if survey.rejected and not with_one_offs else None),
        ("Unexplained", _some(survey.unexplained, "that the grader failed and no finding explains")),
        ("Grader misses?", _some(survey.grader_misses, "that the grader passed despite a failure")),
        *_doubts(survey.doubtful_items),
        *((f"Gap ({each.runs:,})", f"{each.gap.what} {each.gap.remedy}") for each in survey.gaps),
    )
    screen.print(Text(NOT_A_RATE, "dim"))
    print_next(screen, ["modes", "show", survey.modes[0].slug] if survey.modes else ["traces"], options)


def _print_table(screen: Console, heading: str, modes: Sequence[Mode], limit: int) -> None:
    if not modes:
        return
    unit = next((mode.trend.unit for mode in modes if mode.trend), None)
    grid = table("runs", *[f"by {unit}"] * bool(unit), "severity", "impact", "side", heading)
    for mode in modes[:limit]:
        fixed = (" (back since its fix)", "bold red") if mode.status == "regressed" else " (fixed)" * bool(mode.fixed)
        name = Text.assemble(one_line(mode.title), fixed, (f"\n{mode.slug}", "dim"))
        name.append(f"\nWasted {spent}" if (spent := cost_of(mode)) else "", "dim")
        trend = [sparkline(mode.trend, _PERIODS_IN_A_ROW) if mode.trend else ""] * bool(unit)
        severity = Text(mode.severity, SEVERITY_STYLES[mode.severity])
        grid.add_row(f"{mode.runs:,}", *trend, severity, impact(mode), mode.side, name)
    screen.print()
    screen.print(grid)
    if len(modes) > limit:
        screen.print(Text(f"and {len(modes) - limit:,} more. --limit {len(modes)} shows them all.", "dim"))


def _doubts(items: Sequence[DoubtfulItem]) -> list[tuple[str, str]]:
    fields = [(DOUBTS[item.verdict], f"{item.task}: {item.why}") for item in items[:_IDS_NAMED]]
    if more := len(items) - len(fields):
        fields.append(("", f"and {count(more, 'more task')}, which `misstep report` lists."))
    return fields


def _some(ids: Sequence[str], what: str) -> str | None:
    more = f" and {len(ids) - _IDS_NAMED:,} more" if len(ids) > _IDS_NAMED else ""
    return f"{count(len(ids), 'run')} {what}: {', '.join(ids[:_IDS_NAMED])}{more}" if ids else None


def _trend(trend: Trend) -> str:
    first, last = (f"{point.runs:,} of {point.of:,} in {point.period}" for point in (trend.points[0], trend.points[-1]))
    return f"{sparkline(trend, len(trend.points))} by {trend.unit}, from {first} to {last}"


def print_mode(screen: Console, mode: Mode, options: list[str]) -> None:
    screen.print(Text(one_line(mode.title), "bold"))
    screen.print(Text(f"{mode.slug} · {mode.status}" + " friction" * mode.friction, "dim"))
    screen.print()
    graded = (
        f" The grader failed {mode.graded['fail']:,} and passed {mode.graded['pass']:,}."
        if any(mode.graded.values())
        else ""
    )
    impacts = ", ".join(f"{name} in {runs:,}" for name, runs in mode.impacts.items())
    print_fields(
        screen,
        ("What", mode.definition),
        ("Runs", f"{mode.runs:,} of {mode.of:,}, a count and not a rate.{graded}"),
        ("Wasted", cost_of(mode) or None),
        ("Trend", _trend(mode.trend) if mode.trend else None),
        ("Fixed", since_fixed(mode.fixed) if mode.fixed else None),
        ("Reviewed", f"People found a failure in {mode.reviewed:,} of them." if mode.reviewed else None),
        ("Rule", mode.rule),
        ("Support", support(mode.support) if mode.support else None),
        ("Checked", agreement(mode.agreement) if mode.agreement else None),
        ("Question", mode.question),
        ("Severity", Text.assemble((mode.severity, SEVERITY_STYLES[mode.severity]), f" ({impacts})" * bool(impacts))),
        ("Fault", fault(mode)),
        ("Proof", proved(mode.proof) if mode.proof else None),
        ("Recurs", f"{mode.reproducibility}: {REPRODUCIBILITY[mode.reproducibility]}"),
        ("Tools", ", ".join(mode.tools) if len(mode.tools) > 1 else None),
        ("Fix", mode.fix),
        ("Test", mode.test),
        ("Takes in", ", ".join(mode.also_seen_as)),
        ("Nearest", f"{mode.nearest.slug}. {mode.nearest.difference}" if mode.nearest else None),
        (
            "Compare",
            f"{mode.counterexample.trace}: {mode.counterexample.why}"
            if mode.counterexample
            else None
            if mode.friction
            else "No similar run without a failure.",
        ),
        *(("" if n else "History", f"{moment(each.at)} {decided(each)}") for n, each in enumerate(mode.history)),
    )
    for evidence in mode.evidence:
        screen.print()
        screen.print(Text(f"{one_line(evidence.trace)}, step {evidence.step}", "bold"))
        print_fields(
            screen,
            ("", Text(f"“{one_line(readable(evidence))}”", "italic") if evidence.quote else None),
            ("", evidence.explanation),
            *contrast_fields(evidence.contrast),
        )
    screen.print()
    if mode.status == "proposed":
        screen.print(Text("Once you have read its runs, decide with `misstep modes confirm` or `reject`.", "dim"))
    print_next(screen, ["show", mode.evidence[0].trace] if mode.evidence else ["modes"], options)
