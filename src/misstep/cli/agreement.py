from typing import Any

import click

from misstep.cli import options


@click.command()
@click.option("--question", metavar="TEXT", help="Compare judges' answers to this question, and not the verdicts.")
@options.listing
def agreement(
    question: str | None,
    limit: int | None,
    store: str | None,
    settings: str | None,
    redact: bool,
    as_json: bool,
    **conditions: Any,
) -> None:
    """Compare reviewers, judges, checks and rules with each other.

    It gives Cohen's kappa for each pair of reviewers or judges, the runs on which reviewers disagree, each source's
    precision against people, and a panel's precision and coverage for each --agree.
    """
    from misstep.cli.output import ROWS, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.review import compare_judges, print_agreement

    found = compare_judges(question=question, store=store, scope=options.scope_from(conditions), settings=settings)
    if as_json:
        print_json([found], personal=redact)
    else:
        print_agreement(console(), masked(found, personal=redact), limit=ROWS if limit is None else limit)
