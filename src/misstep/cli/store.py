"""`misstep store`: count or forget runs, and export or import people's work."""

from typing import Any

import click

import misstep
from misstep.cli import options


@click.group()
def store() -> None:
    """Count or forget runs, and export or import people's labels."""


@store.command()
@options.store
@options.as_json
def info(store: str | None, as_json: bool) -> None:
    """Count what the store holds."""
    from misstep.cli.output import print_json
    from misstep.core.terminal import console
    from misstep.upkeep import holdings, print_holdings

    found = holdings(store=store)
    if as_json:
        print_json([found])
    else:
        print_holdings(console(), found)


@store.command()
@options.scoped
@click.option("--all", "everything", is_flag=True, help="Every run.")
@click.option("--dry-run", is_flag=True, help="Count, and remove nothing.")
@click.option("--compact", is_flag=True, help="Give the space back to the disk. Writers wait meanwhile.")
@options.store
@options.settings
@options.as_json
def forget(everything: bool, as_json: bool, **given: Any) -> None:
    """Remove runs, but none that a label or a case rests on.

    `--until 30d` removes those that are over 30 days old.
    """
    from misstep.cli.output import print_json
    from misstep.upkeep import what_was_forgotten

    if everything == (given["scope"] != misstep.Scope()):
        raise click.UsageError("Say which runs: a scope such as --until 30d or --tag TAG, or else --all.")
    done = misstep.forget(**given)
    if as_json:
        print_json([done])
    else:
        click.echo(what_was_forgotten(done))


@store.command()
@click.option("-o", "--output", metavar="FILE", help="Write here. Default: standard output.")
@options.store
@options.as_json
def export(output: str | None, store: str | None, as_json: bool) -> None:
    """Write people's labels and decisions as JSON Lines.

    The samples, the rules, judges' verdicts and proofs go with them. The runs do not.
    """
    from misstep.cli.output import print_json
    from misstep.upkeep import export_lines, export_reviews, what_was_exported

    if output is None or output == "-":
        print_json(export_lines(store=store))
    elif as_json:
        print_json([export_reviews(output, store=store)])
    else:
        click.echo(what_was_exported(export_reviews(output, store=store), output))


@store.command("import")
@click.argument("file")
@click.option("--strict", is_flag=True, help="Store nothing, and exit 2, if any line has to be left out.")
@options.store
@options.settings
@options.as_json
def import_(file: str, strict: bool, store: str | None, settings: str | None, as_json: bool) -> None:
    """Add an export's labels and decisions to the store.

    FILE may be - for standard input. Scan the runs first. What the store already holds is passed over, so it is
    safe to import a file again.
    """
    from misstep.cli.output import print_json, print_problems
    from misstep.upkeep import import_reviews, what_was_imported

    done = import_reviews(file, strict=strict, store=store, settings=settings)
    print_problems(done.left_out, done.notes)
    if as_json:
        print_json([done])
    else:
        click.echo(what_was_imported(done))
