from typing import Any

import click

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
def report(
    output: str, store: str | None, settings: str | None, redact: bool, as_json: bool, **conditions: Any
) -> None:
    """Write the modes to one file that you can forward."""
    from misstep.cli.output import print_json
    from misstep.report import write_report

    write_report(output, store=store, scope=options.scope_from(conditions), settings=settings, redact=redact)
    if as_json:
        print_json([{"file": output}])
    else:
        click.echo(f"Wrote {output}" + ("" if redact else ". It quotes your traces: --redact masks personal details."))
