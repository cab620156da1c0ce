"""`misstep traces`: list the traces, most suspect first."""

from itertools import islice
from typing import Any

import click

from misstep.cli import options

_MASKED_TOGETHER = 5000


@click.command()
@options.scoped
@click.option("--unexplained", is_flag=True, help="Only runs that the grader failed and no finding explains.")
@click.option("--grader-misses", is_flag=True, help="Only runs that the grader passed despite a failure.")
@options.limit
@options.store
@options.settings
@options.redact
@options.as_json
def traces(
    unexplained: bool, grader_misses: bool, limit: int | None, redact: bool, as_json: bool, **given: Any
) -> None:
    """List the traces in the store, most suspect first."""
    from misstep.cli import output
    from misstep.modes import print_traces, runs_in_scope

    flags = ["unexplained"] * unexplained + ["grader_miss"] * grader_misses
    with runs_in_scope(*flags, **given) as (total, runs):
        if as_json:
            wanted = islice(runs, limit)
            while some := list(islice(wanted, _MASKED_TOGETHER)):
                output.print_json(some, personal=redact)
        else:
            top = list(islice(runs, output.rows(limit)))
            output.print_view(print_traces, top, redact, options.carried(store=given["store"]), total=total)
