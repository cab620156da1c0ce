from typing import Literal

import click

from misstep.cli import options


@click.command()
@options.paths
@click.option("--trace", metavar="ID", help="The trace that the files belong to. Default: go by their names.")
@click.option(
    "--agent-channel", type=click.Choice(["left", "right"]), help="Where the agent is. Default: go by the transcript."
)
@options.store
@options.settings
@options.limit
@options.as_json
def attach(
    paths: tuple[str, ...],
    trace: str | None,
    agent_channel: Literal["left", "right"] | None,
    store: str | None,
    settings: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """Add recordings to voice calls, and check their timing.

    PATH is a WAV, FLAC, OGG or MP3 file, or a folder of them, each named after its trace: ID.wav, or ID.agent.wav and
    ID.caller.wav. Exits 2 if any could not be attached, and keeps the rest. It needs the audio extra.
    """
    from misstep.cli.output import ROWS, print_json, status_line, warnings
    from misstep.core.errors import InputError
    from misstep.core.problem import Problem
    from misstep.core.terminal import console
    from misstep.core.text import count
    from misstep.scanning import attach as attach_files
    from misstep.voice import print_attached

    problems: list[Problem] = []
    with status_line() as show:
        attached = attach_files(
            paths,
            trace=trace,
            agent_channel=agent_channel,
            store=store,
            settings=settings,
            on_problem=problems.append,
            on_progress=lambda done, total: show(f"Listened to {done:,} of {count(total, 'call')}"),
        )
    if len(problems) == 1 and not attached:
        raise InputError(str(problems[0]))
    with warnings() as warn:
        for problem in problems:
            warn(problem)
    if as_json:
        print_json(attached[:limit])
    elif attached:
        carried = options.carried(store=store, settings=settings)
        print_attached(console(), attached, carried, limit=ROWS if limit is None else limit)
    if problems:
        raise InputError(f"{count(len(problems), 'recording')} could not be attached.")
