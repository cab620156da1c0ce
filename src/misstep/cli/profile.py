"""`misstep profile`: how often each agent fails."""

from datetime import datetime
from typing import Any

import click

import misstep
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
def profile(
    compare_at: datetime | None, fail_on: tuple[str, ...], limit: int | None, redact: bool, as_json: bool, **given: Any
) -> None:
    """Show how often each agent fails, and how badly.

    A rate needs an outcome or a label for every run, or a labelled random sample. Without one it says how many reviews
    would give it.
    """
    if given["compare"] and compare_at:
        raise click.UsageError("Give --compare or --compare-at, and not both.")
    from msgspec.structs import asdict

    from misstep.cli import output
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.review import breaches, print_profiles, read_gates

    gates = read_gates(fail_on)
    shown = masked(misstep.profile(compare=given.pop("compare") or compare_at, **given), personal=redact)
    broken = breaches(shown, gates)
    with output.ending_with(_A_GATE_DID_NOT_HOLD if broken else 0):
        if as_json:
            output.print_json(shown[:limit])
        else:
            carried = options.carried(store=given["store"], **asdict(given["scope"]))
            print_profiles(console(), shown, carried, limit=output.rows(limit))
        for breach in broken:
            output.complain("gate", breach)
