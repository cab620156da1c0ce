"""`misstep modes`: list the modes, or show one."""

from typing import Any

import click

from misstep.cli import options
from misstep.cli.decisions import DECISIONS


@click.group(invoke_without_command=True, commands=DECISIONS)
@options.scoped
@options.with_one_offs
@options.limit
@options.store
@options.settings
@options.redact
@options.as_json
def modes(with_one_offs: bool, limit: int | None, redact: bool, as_json: bool, **given: Any) -> None:
    """List the failure modes, worst first, and decide on them."""
    if options.passed_down():
        return
    from misstep.cli import output
    from misstep.modes import print_modes, survey

    found = survey(with_traces=False, **given)
    with_one_offs = with_one_offs or bool(given["scope"].mode)
    if as_json:
        listed = found.modes + found.one_offs * with_one_offs + found.rejected
        output.print_json(listed[:limit], personal=redact)
    else:
        carried = options.carried(store=given["store"])
        output.print_view(print_modes, found, redact, carried, limit=output.rows(limit), with_one_offs=with_one_offs)


@modes.command("show")
@click.argument("slug", metavar="MODE")
@options.scoped
@options.store
@options.settings
@options.redact
@options.as_json
def show_mode(slug: str, redact: bool, as_json: bool, **given: Any) -> None:
    """Show one mode: its evidence, its cause and what to change."""
    from misstep.cli import output
    from misstep.modes import find_mode, print_mode

    mode = find_mode(slug, **given)
    if as_json:
        output.print_json([mode], personal=redact)
    else:
        output.print_view(print_mode, mode, redact, options.carried(store=given["store"]))
