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
    unexplained: bool,
    grader_misses: bool,
    limit: int | None,
    store: str | None,
    settings: str | None,
    redact: bool,
    as_json: bool,
    **conditions: Any,
) -> None:
    """List the traces in the store, most suspect first."""
    from misstep.cli.output import ROWS, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.modes import print_traces, runs_in_scope

    flags = ["unexplained"] * unexplained + ["grader_miss"] * grader_misses
    with runs_in_scope(*flags, store=store, scope=options.scope_from(conditions), settings=settings) as (total, runs):
        if as_json:
            wanted = islice(runs, limit)
            while some := list(islice(wanted, _MASKED_TOGETHER)):
                print_json(some, personal=redact)
        else:
            top = list(islice(runs, ROWS if limit is None else limit))
            print_traces(console(), masked(top, personal=redact), options.carried(store=store), total=total)
