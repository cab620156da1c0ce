"""`misstep sample`: draw a batch of runs for people to review."""

from typing import Any

import click

import misstep
from misstep.cli import options


def _mix(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, float, float] | None:
    if text is None:
        return None
    try:
        random, diverse, suspected = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f"{text!r} should be three weights, such as 2,1,1.") from None
    return random, diverse, suspected


@click.command()
@click.option(
    "-n", "size", type=click.IntRange(min=1), default=20, show_default=True, metavar="N", help="Runs to draw."
)
@click.option("--seed", type=int, metavar="S", help="Default: the first whose batch is not yet labelled.")
@click.option("--random-only", is_flag=True, help="Draw only the part that gives a rate.")
@click.option(
    "--mix", metavar="R,D,S", callback=_mix, help="Weights of the random, diverse and suspected parts. Default: 2,1,1."
)
@click.option("--by", metavar="KEY", multiple=True, help="Also spread the diverse part over this metadata key.")
@click.option("-o", "--output", "sheet", metavar="FILE", help="Write a blind, shuffled .csv to label.")
@click.option("--with-proposals", is_flag=True, help="Add misstep's opinions to that sheet, as machine_* columns.")
@click.option("--table", metavar="FILE", help="Write the review table of hypotheses, as .csv or .md.")
@options.listing
def sample(random_only: bool, limit: int | None, as_json: bool, **given: Any) -> None:
    """Draw a batch of runs for people to review.

    Half are drawn at random, and give a failure rate once they are labelled. The rest are chosen to be diverse or
    because they are suspect. Label them with `misstep serve`, or in a spreadsheet with -o and `misstep label`.
    """
    if random_only and given["mix"]:
        raise click.UsageError("Give --random-only or --mix, and not both.")
    from misstep.cli import output
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.review import print_sample

    if random_only:
        given["mix"] = (1, 0, 0)
    shown = masked(misstep.sample(**given), personal=given["redact"])
    if as_json:
        output.print_json(shown.rows[:limit])
    else:
        carried = options.carried(store=given["store"])
        print_sample(console(), shown, carried, sheet=given["sheet"], limit=output.rows(limit))
    for text in shown.notes:
        output.note(text)
    if given["table"]:
        output.note(f"wrote the review table to {given['table']}.")
