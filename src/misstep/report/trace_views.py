"""What `traces` and `show` print."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from misstep.core.finding import AssessedTrace, Assessment, Diagnosis, Finding
from misstep.report.screen import print_fields, print_next, table
from misstep.report.steps import Step, steps_of
from misstep.report.wording import change_kind, count, fault, one_line

_LONGEST_SHOWN_WHOLE = 40
_NEIGHBOURS = 2
_GUTTER = 8


def print_traces(screen: Console, traces: Sequence[Assessment], options: list[str], *, total: int) -> None:
    if not traces:
        screen.print(f"{count(total, 'trace')} in this scope.")
        return
    grid = table("risk", "id", "grader", "impact", "step", "cause")
    for trace in traces:
        root = trace.diagnosis
        cause = Text(root.cause) if root else Text("unexplained" if trace.outcome == "fail" else "", "dim")
        grid.add_row(
            f"{trace.risk:.2f}",
            Text(one_line(trace.id)),
            trace.outcome or "",
            trace.impact or "",
            str(root.step) if root else "",
            cause,
        )
    screen.print(grid)
    if total > len(traces):
        screen.print(Text(f"and {total - len(traces):,} more. Raise --limit to see them.", "dim"))
    screen.print(Text("Risk is uncalibrated: it ranks the runs and is not a probability.", "dim"))
    print_next(screen, ["show", traces[0].id], options)


def print_trace(screen: Console, shown: AssessedTrace, *, full: bool) -> None:
    trace, assessment = shown.trace, shown.assessment
    about = [
        f"{label} {value}"
        for label, value in (("task", trace.task), ("agent", trace.agent), ("model", trace.model))
        if value
    ]
    about += (
        [f"graded {trace.outcome}"] * bool(trace.outcome)
        + ["synthetic"] * trace.synthetic
        + ["still open"] * trace.open
    )
    screen.print(Text(one_line(trace.id), "bold"))
    screen.print(
        Text(
            one_line(
                " · ".join([*about, count(assessment.steps, "step"), f"risk {assessment.risk:.2f} (uncalibrated)"])
            ),
            "dim",
        )
    )
    print_fields(
        screen, ("Goal", trace.goal if full or len(trace.goal or "") < 300 else f"{(trace.goal or '')[:300]} …")
    )
    screen.print()
    quotes = {step: "" for finding in assessment.findings for step in finding.related_steps}
    quotes |= {finding.step: finding.quote for finding in assessment.findings}
    quotes |= {diagnosis.step: assessment.root_finding(diagnosis).quote for diagnosis in assessment.diagnoses}
    for step in steps_of(trace, _worth_showing(assessment, full=full), quotes, full=full):
        _print_step(screen, step, assessment)
    for diagnosis in assessment.diagnoses:
        screen.print()
        _print_diagnosis(screen, diagnosis, assessment.root_finding(diagnosis))
    screen.print()
    if not assessment.diagnoses:
        failed = "The grader failed this run, and no check explains why."
        screen.print(
            failed
            if trace.outcome == "fail"
            else "No check found an unrecovered failure. That does not prove a success."
        )
    print_fields(screen, *(("Gap", f"{gap.what} {gap.remedy}") for gap in assessment.not_assessed))


def _worth_showing(assessment: Assessment, *, full: bool) -> Sequence[int]:
    if full or assessment.steps <= _LONGEST_SHOWN_WHOLE or not assessment.findings:
        return range(assessment.steps)
    marked = [
        0,
        assessment.steps - 1,
        *(step for finding in assessment.findings for step in (finding.step, *finding.related_steps)),
    ]
    return [near for step in marked for near in range(step - _NEIGHBOURS, step + _NEIGHBOURS + 1)]


def _print_step(screen: Console, step: Step, assessment: Assessment) -> None:
    if step.skipped_before:
        screen.print(
            Text(f"{'':{_GUTTER}}⋮ {count(step.skipped_before, 'step')} folded. --full shows everything.", "dim")
        )
    roots = [diagnosis for diagnosis in assessment.diagnoses if diagnosis.step == step.number]
    body = Text.assemble((f"{step.speaker}{' (error)' * step.is_error}: ", "red" if step.is_error else "bold"))
    for position, passage in enumerate(step.passages):
        body.append("\n" * bool(position))
        body.append(f"{passage.call} " if passage.call else "", "cyan")
        faint = "dim" if step.speaker in ("system", "result") else ""
        body.append_text(Text.assemble((passage.before, faint), (passage.quoted, "underline"), (passage.after, faint)))
    for finding in (finding for finding in assessment.findings if finding.step == step.number):
        is_root = any(assessment.root_finding(diagnosis) is finding for diagnosis in roots)
        standing = (
            "ROOT STEP"
            if is_root
            else "recovered"
            if finding.recovered
            else "note"
            if finding.standing == "note"
            else "failure"
        )
        style = {"ROOT STEP": "bold red", "failure": "red"}.get(standing, "yellow")
        body.append(f"\n↳ {standing}, {finding.kind}: {one_line(finding.explanation)}", style)
    gutter = Text(f"{'▶' if roots else ' '}{step.number:>{_GUTTER - 3}}  ", "bold red" if roots else "dim")
    for position, line in enumerate(body.wrap(screen, screen.width - _GUTTER, overflow="fold")):
        line.rstrip()
        screen.print(Text.assemble(gutter if position == 0 else " " * _GUTTER * bool(line), line))


def _print_diagnosis(screen: Console, diagnosis: Diagnosis, root: Finding) -> None:
    verdict = {
        "label_problem": "The grader passed this run and may have missed it.",
        "harness_error": "A fault of the test, not of the agent.",
    }
    print_fields(
        screen,
        ("Cause", f"{diagnosis.cause} at step {diagnosis.step}, {diagnosis.status} by {diagnosis.by}"),
        ("Why", root.explanation),
        ("Verdict", verdict.get(diagnosis.verdict)),
        ("Fault", fault(diagnosis)),
        ("Impact", diagnosis.impact + (", and cannot be undone" if diagnosis.irreversible else "")),
        ("Then", ", ".join(f"step {step}" for step in diagnosis.consequences)),
        ("Fix", f"{change_kind(diagnosis.fix_vector, diagnosis.side).capitalize()}. {diagnosis.fix}"),
    )
