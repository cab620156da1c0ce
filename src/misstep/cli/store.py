from typing import Any

import click

from misstep.cli import options


@click.group("store")
def store_group() -> None:
    """See what the store holds, and remove old runs."""


@store_group.command()
@options.store
@options.as_json
def info(store: str | None, as_json: bool) -> None:
    """Count what the store holds."""
    from misstep.cli.output import print_json
    from misstep.report.screen import console
    from misstep.report.store_views import print_holdings
    from misstep.workflows.upkeep import holdings

    found = holdings(store=store)
    if as_json:
        print_json([found])
    else:
        print_holdings(console(), found)


@store_group.command()
@options.scoped
@click.option("--all", "everything", is_flag=True, help="Every run.")
@click.option("--dry-run", is_flag=True, help="Count, and remove nothing.")
@click.option("--compact", is_flag=True, help="Give the space back to the disk. Writers wait meanwhile.")
@options.store
@options.settings
@options.as_json
def forget(
    everything: bool,
    dry_run: bool,
    compact: bool,
    store: str | None,
    settings: str | None,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Remove runs, but none that a label or a case rests on.

    `--until 30d` removes those that are over 30 days old.
    """
    from misstep.cli.output import print_json
    from misstep.report.store_views import what_was_forgotten
    from misstep.workflows import upkeep

    if everything == any(value is not None for value in conditions.values()):
        raise click.UsageError("Say which runs: a scope such as --until 30d or --tag TAG, or else --all.")
    scope = options.scope_from(conditions)
    done = upkeep.forget(scope, dry_run=dry_run, compact=compact, store=store, settings=settings)
    if as_json:
        print_json([done])
    else:
        click.echo(what_was_forgotten(done))
