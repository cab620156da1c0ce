"""`misstep convert`: print traces in the native format."""

from typing import Any

import click

import misstep
from misstep.cli import options


@click.command()
@options.paths
@options.reading
@click.option("--redact", is_flag=True, help="Mask secrets and personal details. Without it nothing is changed.")
@click.option("--json", "as_json", is_flag=True, hidden=True, expose_value=False)
@click.option("--store", hidden=True, expose_value=False)
def convert(paths: tuple[str, ...], redact: bool, **given: Any) -> None:
    """Print traces in the native format, one JSON object a line.

    PATH is a file, a folder, or - for standard input. No store is used.
    """
    from misstep.cli import output
    from misstep.core.masking.gate import masked

    with output.warnings() as warn:
        traces = misstep.convert(paths, on_problem=warn, on_notice=output.note, **given)
        output.print_unmasked((masked(trace, personal=True) for trace in traces) if redact else traces)
