import click

from misstep.cli import options


@click.command()
@click.argument("file")
@click.option("--reviewer", metavar="NAME", help="Who labelled the rows that name nobody.")
@options.store
@options.settings
@options.as_json
def label(file: str, reviewer: str | None, store: str | None, settings: str | None, as_json: bool) -> None:
    """Import people's verdicts from a CSV.

    FILE has the columns trace, reviewer and verdict, and may have impact, step, mode and note. `misstep sample -o`
    writes one to fill in.
    """
    from misstep.cli.output import complain, print_json
    from misstep.core.terminal import console, print_next
    from misstep.core.text import count
    from misstep.review import import_labels

    added = import_labels(
        file, reviewer=reviewer, on_notice=lambda text: complain("warning", text), store=store, settings=settings
    )
    if revised := [each.trace for each in added if each.revises]:
        complain(
            "note",
            f"{count(len(revised), 'label')} took the place of the same reviewer's earlier one, first on {revised[0]}.",
        )
    if as_json:
        print_json(added)
    else:
        click.echo(f"Stored {count(len(added), 'new label')}.")
        if added:
            print_next(console(), ["profile"], options.carried(store=store))
