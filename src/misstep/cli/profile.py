from datetime import datetime
from typing import Any

import click

from misstep.cli import options

_A_GATE_DID_NOT_HOLD = 1


@click.command()
@click.option(
    "--by", metavar="KEY", help="agent (the default), model, tag, day, week, month, intent, language or a metadata key."
)
@click.option(
    "--compare", nargs=2, metavar="EARLIER LATER", help="Show what changed between two agents, tags or other groups."
)
@click.option(
    "--compare-at", metavar="TIME", callback=options.moment, help="Compare the runs before and from this time."
)
@click.option(
    "--fail-on", metavar="GATE", multiple=True, help="Exit 1 on catastrophic, new-mode or a bound such as 'rate>5%'."
)
@options.listing
@click.pass_context
def profile(
    context: click.Context,
    /,
    by: str | None,
    compare: tuple[str, str] | None,
    compare_at: datetime | None,
    fail_on: tuple[str, ...],
    limit: int | None,
    store: str | None,
    settings: str | None,
    redact: bool,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Show how often each agent fails, and how badly.

    A rate needs an outcome or a label for every run, or a labelled random sample. Without one it says how many reviews
    would give it.
    """
    if compare and compare_at:
        raise click.UsageError("Give --compare or --compare-at, and not both.")
    from misstep.cli.output import ROWS, complain, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.review import breaches, print_profiles, read_gates
    from misstep.review import profile as run_profile

    gates, scope = read_gates(fail_on), options.scope_from(conditions)
    found = run_profile(by=by, compare=compare or compare_at, store=store, scope=scope, settings=settings)
    shown = masked(found, personal=redact)
    if as_json:
        print_json(shown[:limit])
    else:
        carried = options.carried(store=store, **conditions)
        print_profiles(console(), shown, carried, limit=ROWS if limit is None else limit)
    if broken := breaches(shown, gates):
        for breach in broken:
            complain("gate", breach)
        context.exit(_A_GATE_DID_NOT_HOLD)
