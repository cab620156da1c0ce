"""`misstep attach`: add recordings to voice calls."""

from typing import Any

import click

import misstep
from misstep.cli import options
from misstep.core.errors import InputError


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
def attach(paths: tuple[str, ...], limit: int | None, as_json: bool, **given: Any) -> None:
    """Add recordings to voice calls, and check their timing.

    PATH is a WAV, FLAC, OGG or MP3 file, or a folder of them, each named after its trace: ID.wav, or ID.agent.wav and
    ID.caller.wav. Exits 2 if any could not be attached, and keeps the rest. It needs the audio extra.
    """
    from misstep.cli import output
    from misstep.core.text import count
    from misstep.voice import print_attached

    problems: list[misstep.Problem] = []
    with output.status_line() as show:
        attached = misstep.attach(
            paths,
            on_problem=problems.append,
            on_progress=lambda done, total: show(f"Listened to {done:,} of {count(total, 'call')}"),
            **given,
        )
    if len(problems) == 1 and not attached:
        raise InputError(str(problems[0]))
    output.print_problems(problems)
    if as_json:
        output.print_json(attached[:limit])
    elif attached:
        carried = options.carried(store=given["store"], settings=given["settings"])
        output.print_view(print_attached, attached, False, carried, limit=output.rows(limit))
    if problems:
        raise InputError(f"{count(len(problems), 'recording')} could not be attached.")
