from typing import Any

import click

from misstep.cli import options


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
    from misstep.core.masking import masked
    from misstep.report.screen import console
    from misstep.report.trace_views import print_traces
    from misstep.workflows.modes import survey

    found = survey(store=store, scope=options.scope_from(conditions), settings=settings)
    wanted = {*found.unexplained * unexplained, *found.grader_misses * grader_misses}
    listed = [trace for trace in found.traces if trace.id in wanted] if unexplained or grader_misses else found.traces
    if as_json:
        print_json(masked(listed[:limit], personal=redact))
    else:
        rows = ROWS if limit is None else limit
        print_traces(console(), masked(listed[:rows], personal=redact), options.carried(store=store), total=len(listed))
