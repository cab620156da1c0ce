"""`misstep report`: write the modes to one file."""

from typing import Any

import click

import misstep
from misstep.cli import options


@click.command()
@click.option(
    "-o", "--output", metavar="FILE", default="misstep-report.html", show_default=True, help="An .html or .md file."
)
@options.scoped
@options.store
@options.settings
@options.redact
@options.as_json
def report(output: str, as_json: bool, **given: Any) -> None:
    """Write the modes to one file that you can forward."""
    from misstep.cli.output import print_json

    misstep.write_report(output, **given)
    if as_json:
        print_json([{"file": output}])
    else:
        click.echo(
            f"Wrote {output}" + ". It quotes your traces: --redact masks personal details." * (not given["redact"])
        )
