"""`misstep judge`: have a model diagnose traces."""

from typing import TYPE_CHECKING, Any

import click

from misstep.cli import model_options, options

if TYPE_CHECKING:
    from misstep.judge import Verdicts


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--model", metavar="MODEL", multiple=True, required=True, help=model_options.MODEL_HELP)
@click.option("--agree", type=int, metavar="K", help="With several --model, how many must agree. Default: most.")
@click.option("--question", metavar="TEXT", help="Ask this yes-or-no question in place of a diagnosis.")
@click.option(
    "--classify", metavar="MODE", help="Ask a discovered mode's question, and put the runs that show it in it."
)
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), metavar="N", help="How many runs. Default: 20, or those named."
)
@model_options.asking
@options.scoped
@options.store
@options.settings
@options.as_json
def judge(ids: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Have a model diagnose the most suspect traces, or those named.

    Its verdicts are proposals, and are stored as a judge's. Secrets are masked before anything is sent.
    """
    from misstep.judge import Unreachable, Verdicts, judge_traces

    store, redact = given["store"], given["options"].redact
    try:
        with model_options.running_count() as on_progress:
            result = judge_traces(*ids, on_progress=on_progress, **given)
    except Unreachable as error:
        assert isinstance(error.result, Verdicts)
        print_verdicts(error.result, store, redact=redact, as_json=as_json)
        raise
    print_verdicts(result, store, redact=redact, as_json=as_json, dry_run=given["dry_run"])


def print_verdicts(
    result: "Verdicts", store: str | None, *, redact: bool, as_json: bool, dry_run: bool = False
) -> None:
    from misstep.cli import output
    from misstep.judge import print_estimates, print_judgements

    if as_json:
        output.print_json([*result.estimates, *result.judgements], personal=redact)
    elif dry_run:
        output.print_view(print_estimates, result.estimates, False)
    elif not result.progress.waiting:
        output.print_view(print_judgements, result.judgements, redact, options.carried(store=store))
    model_options.tell_progress(result.progress)
