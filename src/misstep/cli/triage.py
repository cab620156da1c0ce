"""`misstep triage`: a category and a fix for each failed run."""

from typing import Any

import click

import misstep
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
def triage(runs: str, as_json: bool, **given: Any) -> None:
    """Give each failed run a category and a fix.

    The categories and fix vectors are Wind Tunnel's. The runs are checked and compared as by
    scan, with the store's rules if there is a store. Nothing is stored.
    """
    from misstep.cli import output
    from misstep.scanning import render_triage

    with output.warnings() as warn:
        found = misstep.triage(runs, on_problem=warn, on_notice=output.note, **given)
    if as_json:
        output.print_json(found.failed)
        for run in found.invalid:
            output.complain("test fault", f"run {run.run_id} is invalid: {run.reason}")
    elif given["output"]:
        click.echo(f"Wrote {given['output']}")
    else:
        click.echo(render_triage(found), nl=False)
