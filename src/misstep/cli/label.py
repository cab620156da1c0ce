"""`misstep label`: import people's verdicts from a table."""

from typing import Any

import click

import misstep
from misstep.cli import options


@click.command()
@click.argument("file")
@click.option("--reviewer", metavar="NAME", help="Who labelled the rows that name nobody.")
@options.store
@options.settings
@options.as_json
def label(file: str, as_json: bool, **given: Any) -> None:
    """Import people's verdicts from a CSV.

    FILE has the columns trace, reviewer and verdict, and may have impact, step, mode and note. `misstep sample -o`
    writes one to fill in.
    """
    from misstep.cli import output
    from misstep.core.terminal import console, print_next
    from misstep.core.text import count

    added = misstep.import_labels(file, on_notice=output.warning, **given)
    if revised := [each.trace for each in added if each.revises]:
        labels = count(len(revised), "label")
        output.note(f"{labels} took the place of the same reviewer's earlier one, first on {revised[0]}.")
    if as_json:
        output.print_json(added)
    else:
        click.echo(f"Stored {count(len(added), 'new label')}.")
        if added:
            print_next(console(), ["profile"], options.carried(store=given["store"]))
