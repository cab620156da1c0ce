"""`misstep pull`: fetch and scan runs from Coval or Braintrust."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import misstep
from misstep.cli import options

if TYPE_CHECKING:
    from misstep.platforms import Pulled


def _meanings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, dict[str, str]]:
    meanings: dict[str, dict[str, str]] = {}
    for text in given:
        if not (parts := re.fullmatch(r"([^:]+):(.+)=([^=]+)", text)):
            raise click.BadParameter(f"{text!r} should be a metric's id, a value and a verdict, such as ID:NO=genuine.")
        meanings.setdefault(parts[1], {})[parts[2]] = parts[3]
    return meanings


_shared = options.together(
    click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N. Default: all."),
    click.option("--to", metavar="DIR", help="Where the replies are kept. Default: pulls/ beside the store."),
    click.option("--refresh", is_flag=True, help="Fetch everything again, and do not resume."),
    options.platform_url,
    options.tag,
    click.option("--score", metavar="NAME", help="The score or metric that decides pass or fail."),
    options.pass_at,
    options.as_read_options,
    options.with_one_offs,
    options.store,
    options.settings,
    options.redact,
    options.as_json,
)


@click.group()
def pull() -> None:
    """Fetch and scan runs from Coval or Braintrust.

    A pull only reads. If it stops, what it fetched is kept and the same command goes on from there.
    """


@pull.command()
@click.option("--simulated", is_flag=True, help="The conversations of simulations.")
@click.option("--uploaded", is_flag=True, help="The real conversations that were sent to Coval.")
@click.option("--run", metavar="ID", help="Only this run's. It implies --simulated.")
@click.option("--agent", metavar="ID", help="Only this agent's.")
@click.option("--since", metavar="TIME", callback=options.moment, help="From this date, time (UTC) or age (7d).")
@click.option("--until", metavar="TIME", callback=options.moment, help="Before it.")
@click.option("--workspace", metavar="ID", help="Default: $COVAL_WORKSPACE_ID, else the account's default.")
@click.option("--audio", is_flag=True, help="Also fetch the recordings, and check them. Needs the audio extra.")
@click.option(
    "--label",
    "labels",
    metavar="METRIC:VALUE=VERDICT",
    multiple=True,
    callback=_meanings,
    help="Take people's answers to a metric as labels, such as ID:NO=genuine.",
)
@_shared
def coval(simulated: bool, uploaded: bool, run: str | None, **given: Any) -> None:
    """Conversations, with their metrics, spans and annotations.

    The key is read from COVAL_API_KEY. No simulation is started.
    """
    if uploaded == (simulated or run is not None):
        raise click.UsageError("Give either --simulated or --uploaded. Only simulated conversations have a --run.")
    _run(partial(misstep.pull_coval, "uploaded" if uploaded else "simulated", run=run), "conversation", **given)


@pull.command()
@click.option("--project", metavar="NAME", help="The project whose logs are pulled, by name or id.")
@click.option("--experiment", metavar="NAME", help="Pull this experiment instead, by name or id.")
@options.join_sessions
@_shared
def braintrust(**given: Any) -> None:
    """A project's logs, or an experiment.

    The key is read from BRAINTRUST_API_KEY.
    """
    _run(misstep.pull_braintrust, "trace", **given)


def _run(
    fetch: Callable[..., "Pulled"], noun: str, *, with_one_offs: bool, redact: bool, as_json: bool, **given: Any
) -> None:
    from misstep.cli import output
    from misstep.cli.scan import print_survey
    from misstep.core.text import count
    from misstep.platforms import pulled_lines

    with output.status_line() as show:
        pulled = fetch(
            **given, on_notice=output.warning, on_progress=lambda done: show(f"Pulled {count(done, noun)} so far")
        )
    for line in pulled_lines(pulled, noun, with_audio=bool(given.get("audio")), with_labels=bool(given.get("labels"))):
        output.note(line)
    output.print_problems(pulled.survey.problems, pulled.survey.notices)
    carried = options.carried(store=given["store"], tag=given["tag"])
    print_survey(pulled.survey, carried, redact=redact, as_json=as_json, with_one_offs=with_one_offs)
