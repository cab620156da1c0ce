"""`misstep probe`: look for failures that have not happened yet."""

from typing import Any

import click

import misstep
from misstep.cli import options, target_options


@click.command()
@click.option("--target", metavar="T", required=True, help=target_options.TARGET_HELP)
@click.option("--max-calls", type=int, default=200, show_default=True, metavar="N", help="The budget of calls to it.")
@click.option(
    "--stop-after", type=int, default=50, show_default=True, metavar="N", help="Probes in a row with nothing new."
)
@click.option("--seed", type=int, default=0, metavar="S", help="Chooses the runs and the order.")
@click.option("--writer", metavar="MODEL", help="A model that also writes new requests, in at most 11 calls.")
@click.option("--writer-base-url", metavar="URL", help="Its server.")
@target_options.tools
@target_options.running
@target_options.as_target_options
@options.scoped
@options.store
@options.settings
@options.as_json
def probe(as_json: bool, **given: Any) -> None:
    """Look for failures that have not happened yet.

    It takes sound runs, changes one thing as production would, such as a tool that times out, and lets the target go
    on. No tool is run. The results are stored as generated traces, which never enter a rate.
    """
    from misstep.cases import print_probing
    from misstep.cli import output

    calls, probes = given["max_calls"], given["stop_after"]
    output.note(f"at most {calls:,} calls, or until {probes:,} probes in a row show nothing new.")
    with output.prints_kept_off_the_result():
        report = misstep.probe(**given)
    if as_json:
        output.print_json([report])
    else:
        output.print_view(print_probing, report, False, options.carried(store=given["store"]))
