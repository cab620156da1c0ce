"""Options that several commands share."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from misstep.core.scope import Scope

F = TypeVar("F", bound=Callable[..., Any])

_SPANS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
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


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
store = click.option("--store", metavar="FILE", help="The store. Default: $MISSTEP_STORE, else .misstep/store.db.")
settings = click.option("--settings", metavar="FILE", help="The settings. Default: misstep.toml, if there is one.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines and nothing else.")
redact = click.option("--redact", is_flag=True, help="Mask personal details as well as secrets.")
with_one_offs = click.option("--all", "with_one_offs", is_flag=True, help="List one-offs as well as modes.")
limit = click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="At most N rows. Default: 20, or all with --json."
)


def scoped(command: F) -> F:
    """Gives a command the keyword arguments that `scope_from` takes."""
    add: Callable[[F], F] = _together(
        click.option("--agent", metavar="NAME", help="Only this agent's runs."),
        click.option("--tag", metavar="TAG", help="Only runs scanned with this tag."),
        click.option("--mode", metavar="SLUG", help="Only runs in this mode."),
        click.option(
            "--since", metavar="TIME", callback=_moment, help="Only runs from this date, time (UTC) or age (7d)."
        ),
        click.option("--until", metavar="TIME", callback=_moment, help="Only runs before it."),
    )
    return add(command)


def scope_from(conditions: dict[str, Any]) -> "Scope":
    from misstep.core.scope import Scope

    return Scope(**conditions)


def carried(**given: object) -> list[str]:
    """The options that a suggested command needs in order to see the same traces."""
    return [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
