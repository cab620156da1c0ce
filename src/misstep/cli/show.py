"""`misstep show`: one trace, with the step where it went wrong."""

import click

from misstep.cli import options


@click.command()
@click.argument("trace_id", metavar="ID")
@click.option("--full", is_flag=True, help="Fold nothing.")
@options.store
@options.settings
@options.redact
@options.as_json
def show(trace_id: str, full: bool, store: str | None, settings: str | None, redact: bool, as_json: bool) -> None:
    """Show one trace, with the step where it went wrong.

    The start of an ID is enough if no other shares it.
    """
    from msgspec.structs import asdict

    from misstep.cli.output import print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.modes import print_trace
    from misstep.modes import show as run_show

    shown = masked(run_show(trace_id, store=store, settings=settings), personal=redact)
    if as_json:
        print_json([asdict(shown.assessment) | asdict(shown.trace) | {"beside": shown.beside}])
    else:
        print_trace(console(), shown, full=full)
