"""`misstep replay`: run frozen cases against a target."""

from typing import Any

import click

import misstep
from misstep.cli import options, target_options


@click.command()
@click.argument("cases", metavar="DIR")
@click.option("--target", metavar="T", help=target_options.TARGET_HELP)
@click.option(
    "-n", "--times", type=click.IntRange(min=1), default=3, show_default=True, metavar="N", help="Tries for each case."
)
@click.option("--mode", "modes", metavar="SLUG", multiple=True, help="Only this mode's cases.")
@click.option("--system", metavar="FILE", help="A system prompt, in place of the recorded one.")
@target_options.tools
@click.option("--traces", metavar="PATH", multiple=True, help="New traces, for the checks on faults outside the model.")
@click.option("--baseline", metavar="FILE", help="Earlier results, to tell what has regressed.")
@click.option("--save", metavar="FILE", help="Write the results as a baseline.")
@click.option("--junit", "junit_file", metavar="FILE", help="Write them as JUnit XML.")
@target_options.running
@target_options.judged
@target_options.as_target_options
@options.limit
@options.settings
@options.as_json
def replay(traces: tuple[str, ...], limit: int | None, as_json: bool, **given: Any) -> None:
    """Run frozen cases against your agent, or a model.

    No tool is ever run: calls are answered from the recording. It exits 1 if a case fails or is flaky, and 2 if the
    target crashes or hangs.
    """
    from misstep.cases import print_results
    from misstep.cli import output

    with output.status_line() as show, output.prints_kept_off_the_result():
        results = misstep.replay(
            traces=traces or None,
            on_notice=output.note,
            on_progress=lambda done, total: show(f"Replayed {done:,} of {total:,} cases"),
            **given,
        )
    found = {each.result for each in results}
    with output.ending_with(2 if "error" in found else 1 if found != {"pass"} else 0):
        if as_json:
            output.print_json(results[:limit])
        else:
            output.print_view(print_results, results, False, limit=output.rows(limit))
