from typing import Any

import click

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
    from misstep.cases import probe as run_probe
    from misstep.cli.output import complain, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console

    running, scope = target_options.target_options_from(given), options.take_scope(given)
    complain(
        "note",
        f"at most {given['max_calls']:,} calls, or until {given['stop_after']:,} probes in a row show nothing new.",
    )
    with options.prints_kept_off_the_result():
        report = masked(run_probe(options=running, scope=scope, **given))
    if as_json:
        print_json([report])
    else:
        print_probing(console(), report, options.carried(store=given["store"]))
