from typing import TYPE_CHECKING, Any

import click

from misstep.cli import model_options, options

if TYPE_CHECKING:
    from misstep.judge import Discovery


@click.command()
@click.option("--model", metavar="MODEL", required=True, help=model_options.MODEL_HELP)
@click.option("--question", metavar="TEXT", help="What to look for. Default: any way in which the agent fails.")
@click.option("--max-runs", type=click.IntRange(min=1), metavar="N", help="Stop after reading N runs. Default: 40.")
@click.option(
    "--stop-after", type=click.IntRange(min=1), metavar="N", help="Or N batches with no new mode. Default: 2."
)
@click.option("--batch", type=click.IntRange(min=1), metavar="N", help="Runs in a batch. Default: 10.")
@click.option(
    "--policy", type=click.Choice(["also", "only", "no"]), help="Draft rules from the system prompt. Default: also."
)
@click.option("--seed", type=int, metavar="S", help="The seed of the draws.")
@click.option("-o", "--output", metavar="FILE", help="Also write the search's report there, as JSON.")
@model_options.asking
@options.scoped
@options.store
@options.settings
@options.as_json
def discover(
    model: str, output: str | None, dry_run: bool, store: str | None, settings: str | None, as_json: bool, **given: Any
) -> None:
    """Have a model read a few traces, and turn what it finds into rules.

    It takes notes, groups them into modes, drafts a rule for each, runs it on every trace and checks its hits. Modes
    and rules are proposals until a person confirms them.
    """
    from pathlib import Path

    import msgspec

    from misstep.cli.output import complain
    from misstep.core.files import save_text
    from misstep.core.masking.gate import masked
    from misstep.judge import Plan, Unreachable, discover_modes, stop_rule

    chosen = model_options.model_options_from(given)
    plan = Plan(**{name: value for name in Plan.__struct_fields__ if (value := given.pop(name)) is not None})
    complain("question", plan.question)
    complain("stop rule", stop_rule(plan, has_budget=(chosen.budget, chosen.budget_tokens) != (None, None)))
    try:
        with model_options.running_count() as on_progress:
            result = discover_modes(
                model=model,
                plan=plan,
                options=chosen,
                dry_run=dry_run,
                store=store,
                scope=options.scope_from(given),
                settings=settings,
                on_progress=on_progress,
            )
    except Unreachable as error:
        model_options.tell_progress(error.result.progress)
        raise
    print_discovery(result, store, redact=chosen.redact, as_json=as_json, dry_run=dry_run)
    if output and not dry_run:
        report = msgspec.json.encode(masked(result.report, personal=chosen.redact))
        save_text(Path(output), f"{msgspec.json.format(report).decode()}\n")


def print_discovery(
    result: "Discovery", store: str | None, *, redact: bool, as_json: bool, dry_run: bool = False
) -> None:
    from misstep.cli.output import print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.judge import print_estimates, print_search

    if as_json:
        print_json(result.estimates if dry_run else result.survey.modes, personal=redact)
    if dry_run and not as_json:
        print_estimates(console(), result.estimates)
    elif not dry_run and not result.progress.waiting:
        print_search(console(stderr=as_json), masked(result.report, personal=redact), options.carried(store=store))
    model_options.tell_progress(result.progress)
