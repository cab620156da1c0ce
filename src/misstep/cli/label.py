import click

from misstep.cli import options


@click.command()
@click.argument("file")
@options.store
@options.as_json
def label(file: str, store: str | None, as_json: bool) -> None:
    """Import people's verdicts from a CSV.

    FILE has the columns trace, reviewer and verdict, and may have impact, step, mode and note.
    """
    from misstep.cli.output import print_json
    from misstep.core.masking import masked
    from misstep.report.wording import count
    from misstep.workflows.label import import_labels

    added = import_labels(file, store=store)
    if as_json:
        print_json(masked(added))
    else:
        click.echo(f"Stored {count(len(added), 'new label')}.")
