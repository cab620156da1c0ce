"""Options that several commands share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any

import click

import misstep

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_SPANS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    if ago := re.fullmatch(r"(\d{1,4})([mhdw])", text.strip()):
        return datetime.now(UTC) - timedelta(**{_SPANS[ago[2]]: int(ago[1])})
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not a time. Write 2026-03-01, 2026-03-01T09:30 or an age such as 7d."
        ) from None


def together(*options: Decorator) -> Decorator:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def as_record(argument: str, record: str) -> Decorator:
    """The options that are fields of a public record, such as `Scope`, reach the command as that one argument."""

    def apply(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> Any:
            kind = getattr(misstep, record)
            fields = {name: value for name in kind.__struct_fields__ if (value := given.pop(name, None)) is not None}
            return command(**given, **{argument: kind(**fields)})

        return run

    return apply


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if bad := next((pair for pair in given if "=" not in pair), None):
        raise click.BadParameter(f"{bad!r} should be a field and a column's name, such as content=Utterance.")
    return dict(pair.split("=", 1) for pair in given)


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
store = click.option("--store", metavar="FILE", help="The store. Default: $MISSTEP_STORE, else .misstep/store.db.")
settings = click.option("--settings", metavar="FILE", help="The settings. Default: misstep.toml, if there is one.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines and nothing else.")
redact = click.option("--redact", is_flag=True, help="Mask personal details as well as secrets.")
with_one_offs = click.option("--all", "with_one_offs", is_flag=True, help="List one-offs as well as modes.")
limit = click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="At most N rows. Default: 20, or all with --json."
)
join_sessions = click.option("--join-sessions", is_flag=True, help="Join the traces of one session into one.")
score = click.option("--score", metavar="NAME", help="The score that decides pass or fail.")
pass_at = click.option("--pass-at", type=float, metavar="X", help="The lowest score that passes. Default: 1.")
quiet_for = click.option(
    "--quiet-for",
    type=click.FloatRange(0, 3600),
    default=2.0,
    metavar="SECONDS",
    help="How long a trace or a file must rest before it is read. Default: 2.",
)
webhook = click.option(
    "--webhook", envvar="MISSTEP_WEBHOOK", metavar="URL", help="Post alerts here. Default: $MISSTEP_WEBHOOK."
)
tag = click.option("--tag", metavar="TAG", help="Name this batch: a version, a night's run.")
platform_url = click.option("--base-url", metavar="URL", help="The API's address, if it is not the usual one.")
scoped = together(
    click.option("--agent", metavar="NAME", help="Only this agent's runs."),
    click.option("--tag", metavar="TAG", help="Only runs scanned with this tag."),
    click.option("--mode", metavar="SLUG", help="Only runs in this mode."),
    click.option("--where", metavar="CEL", help="Only runs of which this rule expression holds."),
    click.option("--since", metavar="TIME", callback=moment, help="Only runs from this date, time (UTC) or age (7d)."),
    click.option("--until", metavar="TIME", callback=moment, help="Only runs before it."),
    as_record("scope", "Scope"),
)
listing = together(scoped, limit, store, settings, redact, as_json)
"""For a command that prints rows about the runs in a scope."""
as_read_options = as_record("options", "ReadOptions")
reading = together(
    click.option("--format", metavar="NAME", help="Read the input as this format. Default: go by its content."),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=NAME",
        multiple=True,
        callback=_pairs,
        help="Which column of a table holds a field.",
    ),
    join_sessions,
    click.option("--outcomes", metavar="FILE", help="A table of trace ids with pass or fail, or with scores."),
    score,
    pass_at,
    click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Keep only N runs, drawn at random."),
    click.option("--seed", type=int, default=0, metavar="S", help="The seed of that draw."),
    click.option("--strict", is_flag=True, help="Exit 2 if any file or record cannot be read."),
    as_read_options,
)


def passed_down() -> bool:
    """Whether a subcommand takes over. Options may stand on either side of its name."""
    context = click.get_current_context()
    if context.invoked_subcommand:
        given = {name: value for name, value in context.params.items() if value}
        context.default_map = {context.invoked_subcommand: given}
    return bool(context.invoked_subcommand)


def carried(**given: object) -> list[str]:
    """The options that a suggested command needs in order to see the same traces."""
    return [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
