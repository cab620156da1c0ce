"""What `sample` prints."""

from collections import Counter

from rich.console import Console
from rich.text import Text

from misstep.core.terminal import print_fields, print_next, table
from misstep.core.text import count, one_line
from misstep.review.sampling.records import Sample
from misstep.review.wording import COVAL_REVIEW, covered

_LONGEST_EXCERPT = 60
_VERDICTS = "pass, failed, bad item (the task is broken), test fault (the test itself broke) or unsure"


def print_sample(screen: Console, sample: Sample, options: list[str], *, sheet: str | None, limit: int) -> None:
    """With a sheet the rows are not shown, since whoever asked for it may be the one to label it."""
    parts = Counter(row.reason for row in sample.rows)
    about = f" · {', '.join(f'{runs:,} {reason}' for reason, runs in parts.items())} · seed {sample.seed}"
    head = f"Sample {sample.number}: {len(sample.rows):,} of {count(sample.population, 'run')}"
    screen.print(Text.assemble((head, "bold"), (about, "dim")))
    if not sheet:
        _print_rows(screen, sample, limit)
    labelled = sum(row.labelled for row in sample.rows)
    is_census = len(sample.rows) == sample.population
    chance = next((row.probability for row in sample.rows if row.probability), 0)
    of_rates = f"Only the random part gives one. Each run had a chance of 1 in {1 / (chance or 1):,.1f}."
    if is_census:
        of_rates = "This is every stored run in scope, so its labels are a census of them."
    screen.print()
    print_fields(
        screen,
        ("Scope", sample.scope),
        ("Coverage", covered(sample.coverage).removeprefix("It covers ")),
        ("Rate", of_rates if chance or is_census else None),
        ("Labelled", f"{labelled:,} of them already" if labelled else None),
        (
            "Sheet",
            sheet and f"{sheet}. Fill in reviewer and verdict: {_VERDICTS}.",
        ),
    )
    if not sheet and all(row.source == "coval" for row in sample.rows):
        people = ["--reviewer", "EMAIL", "--metric", "ID"]
        print_next(screen, ["push", "coval", "--sample", str(sample.number), *people], options)
        screen.print(Text(COVAL_REVIEW, "dim"))
    else:
        print_next(screen, ["label", sheet] if sheet else ["serve"], options)


def _print_rows(screen: Console, sample: Sample, limit: int) -> None:
    grid = table("reason", "id", "risk", "supposed mode, or an excerpt")
    for row in sample.rows[:limit]:
        supposed = Text(one_line(row.proposed_mode or (row.detail if row.reason == "diverse" else row.excerpt)))
        if not row.proposed_mode:
            supposed.stylize("dim")
            supposed.truncate(_LONGEST_EXCERPT, overflow="ellipsis")
        grid.add_row(row.reason, Text(one_line(row.trace)), f"{row.risk:.2f}", supposed)
    screen.print()
    screen.print(grid)
    if len(sample.rows) > limit:
        screen.print(Text(f"and {len(sample.rows) - limit:,} more. --table FILE writes them all.", "dim"))
