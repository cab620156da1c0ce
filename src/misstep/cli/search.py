"""`misstep search`: find the traces that hold some words."""

from typing import Any

import click

from misstep.cli import options


@click.command()
@click.argument("text")
@options.listing
def search(text: str, limit: int | None, redact: bool, as_json: bool, **given: Any) -> None:
    """Find the traces that hold some words, in any case."""
    from misstep.cli import output
    from misstep.core.text import count
    from misstep.modes import search_traces
    from misstep.scanning import print_hits

    found = search_traces(text, **given)
    if as_json:
        output.print_json(found[:limit], personal=redact)
    else:
        click.echo(f"Found in {count(len(found), 'run')}.")
        output.print_view(print_hits, found[: output.rows(limit)], redact, len(found))
