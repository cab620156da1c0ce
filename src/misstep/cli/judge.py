from typing import TYPE_CHECKING, Any

import click

from misstep.cli import model_options, options

if TYPE_CHECKING:
    from misstep.judge import Verdicts


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--model", "models", metavar="MODEL", multiple=True, required=True, help=model_options.MODEL_HELP)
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
def judge(
    ids: tuple[str, ...],
    models: tuple[str, ...],
    agree: int | None,
    question: str | None,
    classify: str | None,
    limit: int | None,
    dry_run: bool,
    store: str | None,
    settings: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Have a model diagnose the most suspect traces, or those named.

    Its verdicts are proposals, and are stored as a judge's. Secrets are masked before anything is sent.
    """
    from misstep.judge import Unreachable, Verdicts, judge_traces

    chosen = model_options.model_options_from(given)
    try:
        with model_options.running_count() as on_progress:
            result = judge_traces(
                *ids,
                model=models,
                agree=agree,
                question=question,
                classify=classify,
                limit=limit,
                options=chosen,
                dry_run=dry_run,
                store=store,
                scope=options.scope_from(given),
                settings=settings,
                on_progress=on_progress,
            )
    except Unreachable as error:
        assert isinstance(error.result, Verdicts)
        print_verdicts(error.result, store, redact=chosen.redact, as_json=as_json)
        raise
    print_verdicts(result, store, redact=chosen.redact, as_json=as_json, dry_run=dry_run)


def print_verdicts(
    result: "Verdicts", store: str | None, *, redact: bool, as_json: bool, dry_run: bool = False
) -> None:
    from misstep.cli.output import print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.judge import print_estimates, print_judgements

    if as_json:
        print_json([*result.estimates, *result.judgements], personal=redact)
    elif dry_run:
        print_estimates(console(), result.estimates)
    elif not result.progress.waiting:
        print_judgements(console(), masked(result.judgements, personal=redact), options.carried(store=store))
    model_options.tell_progress(result.progress)
