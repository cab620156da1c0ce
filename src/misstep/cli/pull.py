import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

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


def _shared(command: options.F) -> options.F:
    add: Callable[[options.F], options.F] = options.together(
        click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N. Default: all."),
        click.option("--to", metavar="DIR", help="Where the replies are kept. Default: pulls/ beside the store."),
        click.option("--refresh", is_flag=True, help="Fetch everything again, and do not resume."),
        click.option("--base-url", metavar="URL", help="The API's address, if it is not the usual one."),
        click.option("--tag", metavar="TAG", help="Name this batch: a version, a night's run."),
        click.option("--score", metavar="NAME", help="The score or metric that decides pass or fail."),
        click.option("--pass-at", type=float, metavar="X", help="The lowest score that passes. Default: 1."),
        options.with_one_offs,
        options.store,
        options.settings,
        options.redact,
        options.as_json,
    )
    return add(command)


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
    from misstep.platforms import pull_coval

    _run(partial(pull_coval, "uploaded" if uploaded else "simulated", run=run), "conversation", **given)


@pull.command()
@click.option("--project", metavar="NAME", help="The project whose logs are pulled, by name or id.")
@click.option("--experiment", metavar="NAME", help="Pull this experiment instead, by name or id.")
@click.option("--join-sessions", is_flag=True, help="Join the traces of one session into one.")
@_shared
def braintrust(**given: Any) -> None:
    """A project's logs, or an experiment.

    The key is read from BRAINTRUST_API_KEY.
    """
    from misstep.platforms import pull_braintrust

    _run(pull_braintrust, "trace", **given)


def _run(
    workflow: Callable[..., "Pulled"], noun: str, *, with_one_offs: bool, redact: bool, as_json: bool, **given: Any
) -> None:
    from misstep.cli.output import complain, status_line, warnings
    from misstep.cli.scan import print_survey
    from misstep.core.text import count

    reading: dict[str, Any] = {name: given.pop(name) for name in ("score", "pass_at", "join_sessions") if name in given}
    with status_line() as show:
        pulled = workflow(
            **given,
            options=options.read_options_from(reading),
            on_notice=lambda text: complain("warning", text),
            on_progress=lambda done: show(f"Pulled {count(done, noun)} so far"),
        )
    population = pulled.population
    more = [count(pulled.recordings, "recording")] * bool(given.get("audio"))
    more += [count(len(pulled.labels), "new label")] * bool(given.get("labels"))
    extras = f", with {' and '.join(more)}," * bool(more)
    complain("note", f"Pulled {count(population.pulled, noun)}{extras} from {population} into {pulled.folder}.")
    if population.limited:
        complain("note", "--limit left older ones out, so these are no random sample of them all.")
    with warnings() as warn:
        for problem in pulled.survey.problems:
            warn(problem)
    for notice in pulled.survey.notices:
        complain("note", notice)
    carried = options.carried(store=given["store"], tag=given["tag"])
    print_survey(pulled.survey, carried, redact=redact, as_json=as_json, with_one_offs=with_one_offs)
