"""`misstep push`: send a sample to Coval, or cases to Braintrust."""

from typing import Any

import click

from misstep.cli import options


@click.group()
def push() -> None:
    """Send a sample to Coval, or cases to Braintrust."""


@push.command()
@click.option("--sample", type=int, metavar="N", help="The sample's number. Default: the latest.")
@click.option(
    "--reviewer", "reviewers", metavar="EMAIL", multiple=True, required=True, help="Who reviews. Once for each person."
)
@click.option(
    "--metric", "metrics", metavar="ID", multiple=True, required=True, help="What they answer. Once for each metric."
)
@click.option("--name", metavar="NAME", help="The project's name. Default: the sample's number and time.")
@click.option("--workspace", metavar="ID", help="Default: the one that the sample was pulled from.")
@click.option("--collaborative", is_flag=True, help="Reviewers share the work. Default: each reviews it all.")
@click.option("--notify", is_flag=True, help="Have Coval notify the reviewers.")
@click.option("--yes", "send", is_flag=True, help="Send the request. Without this it is only printed.")
@options.platform_url
@options.store
@options.as_json
def coval(as_json: bool, **given: Any) -> None:
    """Prepare a review project for a sample.

    The key is read from COVAL_API_KEY. No score, label or suspicion of misstep's is sent.
    """
    from misstep.cli.output import note, print_json, warning
    from misstep.platforms import NOT_BLIND, outcome_lines, push_coval, request_lines

    project = push_coval(
        **given,
        on_notice=warning,
        on_request=None if as_json else lambda asked: click.echo("\n".join(request_lines(asked))),
    )
    if as_json:
        print_json([project])
    for line in outcome_lines(project):
        click.echo(line, err=as_json)
    note(NOT_BLIND)


@push.command()
@click.argument("cases", metavar="[DIR]", required=False)
@click.option("--project", metavar="NAME", help="The project that gets the dataset, by name or id.")
@click.option("--dataset", metavar="NAME", default="misstep-regressions", show_default=True, help="The cases' dataset.")
@click.option("--write-modes", is_flag=True, help="Write each run's suspected mode to its span's metadata.")
@click.option("--dry-run", is_flag=True, help="Send nothing. With --json, print the rows.")
@options.platform_url
@options.scoped
@options.store
@options.settings
@options.redact
@options.as_json
def braintrust(dry_run: bool, as_json: bool, **given: Any) -> None:
    """Write cases to a dataset, or suspected modes to spans.

    DIR is a folder that `misstep freeze` wrote. The key is read from BRAINTRUST_API_KEY. Running it again replaces
    the same rows.
    """
    from misstep.cli.output import print_json, warning
    from misstep.platforms import push_braintrust, written_line

    written = push_braintrust(**given, send=not dry_run, on_notice=warning)
    if as_json:
        print_json(written)
    else:
        click.echo("\n".join(map(written_line, written)))
