"""A triage as Markdown, by category."""

from collections import defaultdict
from collections.abc import Iterator

from misstep.core.taxonomy import FIX_VECTOR_LABELS, Category
from misstep.core.text import as_markdown_text as escaped
from misstep.core.text import count
from misstep.scanning.triaging.records import Triage, TriagedRun


def render_triage(triage: Triage) -> str:
    by_category: dict[Category, list[TriagedRun]] = defaultdict(list)
    for run in triage.failed:
        by_category[run.category].append(run)
    # The most severe comes first whatever its size, and what is unexplained comes last.
    order = sorted(
        by_category,
        key=lambda name: (name != "side_effect_safety_violation", name == "unknown", -len(by_category[name])),
    )
    sections = (block for category in order for block in _category(category, by_category[category]))
    return "\n\n".join(["# Triage report", *_totals(triage), *sections, *_test_faults(triage)]) + "\n"


def _totals(triage: Triage) -> Iterator[str]:
    suspected = sum(run.outcome is None for run in triage.failed)
    yield (
        f"**Failed runs:** {len(triage.failed) - suspected:,}  **Passed:** {triage.passed:,}  "
        f"**Invalid:** {len(triage.invalid):,}  **No outcome:** {suspected + triage.undecided:,}"
    )
    if suspected or triage.undecided:
        yield (
            f"Of the runs with no outcome, the checks found a failure in {suspected:,}, marked as suspected. "
            "No finding does not mean a pass."
        )
    if triage.failed:
        yield "Categories are a machine's proposals. Confidence ranks the evidence and is not a probability."


def _category(category: Category, runs: list[TriagedRun]) -> Iterator[str]:
    yield f"## `{category}` ({count(len(runs), 'failure')})"
    vectors = dict.fromkeys(filter(None, (run.suggested_fix.fix_vector for run in runs)))
    if vectors:
        yield "**Suggested fix vector:** " + ", ".join(f"`{name}` ({FIX_VECTOR_LABELS[name]})" for name in vectors)
    yield "\n".join(f"- {escaped(advice)}" for advice in dict.fromkeys(run.suggested_fix.rationale for run in runs))
    yield _table(
        ("Scenario", "Run ID", "Confidence", "Evidence"),
        [
            (
                run.task or "",
                run.run_id if run.outcome else f"{run.run_id} (suspected)",
                f"{run.confidence:.0%}",
                " · ".join(run.evidence),
            )
            for run in runs
        ],
    )


def _test_faults(triage: Triage) -> Iterator[str]:
    if triage.invalid:
        yield f"## Test faults ({count(len(triage.invalid), 'invalid run')})"
        yield "These show nothing about the agent. Mend the test and run them again."
        yield _table(("Scenario", "Run ID", "Reason"), [(r.task or "", r.run_id, r.reason) for r in triage.invalid])


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(map(escaped, row))} |" for row in (headings, ("---",) * len(headings), *rows))
