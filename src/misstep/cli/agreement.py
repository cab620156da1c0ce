"""`misstep agreement`: how well reviewers, judges, checks and rules agree."""

from typing import Any

import click

from misstep.cli import options


@click.command()
@click.option("--question", metavar="TEXT", help="Compare judges' answers to this question, and not the verdicts.")
@options.listing
def agreement(limit: int | None, redact: bool, as_json: bool, **given: Any) -> None:
    """Compare reviewers, judges, checks and rules with each other.

    It gives Cohen's kappa for each pair of reviewers or judges, the runs on which reviewers disagree, each source's
    precision against people, and a panel's precision and coverage for each --agree.
    """
    from misstep.cli import output
    from misstep.review import compare_judges, print_agreement

    found = compare_judges(**given)
    if as_json:
        output.print_json([found], personal=redact)
    else:
        output.print_view(print_agreement, found, redact, limit=output.rows(limit))
