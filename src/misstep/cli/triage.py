from functools import partial
from typing import Any

import click

from misstep.cli import options


@click.command()
@click.option(
    "--runs", metavar="DIR", default="runs", show_default=True, help="A folder or file of runs, in any format."
)
@click.option("-o", "--output", metavar="FILE", help="Write the Markdown report here instead of printing it.")
@options.reading
@options.settings
@options.redact
@options.as_json
@options.store
def triage(
    runs: str, output: str | None, settings: str | None, store: str | None, redact: bool, as_json: bool, **reading: Any
) -> None:
    """Give each failed run a category and a fix.

    The categories and fix vectors are Wind Tunnel's. The runs are checked and compared as by
    scan, with the store's rules if there is a store. Nothing is stored.
    """
    from misstep.cli.output import complain, print_json, warnings
    from misstep.scanning import render_triage
    from misstep.scanning import triage as run_triage

    with warnings() as warn:
        found = run_triage(
            runs,
            output=output,
            options=options.read_options_from(reading),
            settings=settings,
            store=store,
            redact=redact,
            on_problem=warn,
            on_notice=partial(complain, "note"),
        )
    if as_json:
        print_json(found.failed)
        for run in found.invalid:
            complain("test fault", f"run {run.run_id} is invalid: {run.reason}")
    elif output:
        click.echo(f"Wrote {output}")
    else:
        click.echo(render_triage(found), nl=False)
