from functools import partial
from typing import Any

import click

from misstep.cli import options


@click.command()
@options.paths
@options.reading
@click.option("--redact", is_flag=True, help="Mask secrets and personal details. Without it nothing is changed.")
@click.option("--json", "as_json", is_flag=True, hidden=True, expose_value=False)
@click.option("--store", hidden=True, expose_value=False)
def convert(paths: tuple[str, ...], redact: bool, **reading: Any) -> None:
    """Print traces in the native format, one JSON object a line.

    PATH is a file, a folder, or - for standard input. No store is used.
    """
    from misstep.cli.output import complain, print_unmasked, warnings
    from misstep.core.masking.gate import masked
    from misstep.formats import convert as run_convert

    with warnings() as warn:
        traces = run_convert(
            paths, options=options.read_options_from(reading), on_problem=warn, on_notice=partial(complain, "note")
        )
        print_unmasked((masked(trace, personal=True) for trace in traces) if redact else traces)
