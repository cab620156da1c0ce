from typing import Any

import click

from misstep.cli import options


@click.command()
@click.argument("text")
@options.listing
def search(
    text: str,
    limit: int | None,
    store: str | None,
    settings: str | None,
    redact: bool,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Find the traces that hold some words, in any case."""
    from misstep.cli.output import ROWS, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.core.text import count
    from misstep.modes import search_traces
    from misstep.scanning import print_hits

    found = search_traces(text, store=store, scope=options.scope_from(conditions), settings=settings)
    shown = masked(found[: ROWS if limit is None and not as_json else limit], personal=redact)
    if as_json:
        print_json(shown)
    else:
        click.echo(f"Found in {count(len(found), 'run')}.")
        print_hits(console(), shown, len(found))
