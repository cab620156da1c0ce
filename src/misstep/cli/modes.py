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
@click.pass_context
def modes(
    context: click.Context,
    /,
    with_one_offs: bool,
    limit: int | None,
    store: str | None,
    settings: str | None,
    redact: bool,
    as_json: bool,
    **conditions: Any,
) -> None:
    """List the failure modes, worst first, and decide on them."""
    if options.passed_down(context):
        return
    from misstep.cli.output import ROWS, print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.modes import print_modes, survey

    found = survey(store=store, scope=options.scope_from(conditions), settings=settings, with_traces=False)
    with_one_offs = with_one_offs or bool(conditions["mode"])
    if as_json:
        listed = found.modes + found.one_offs * with_one_offs + found.rejected
        print_json(listed[:limit], personal=redact)
    else:
        rows = ROWS if limit is None else limit
        print_modes(
            console(),
            masked(found, personal=redact),
            options.carried(store=store),
            limit=rows,
            with_one_offs=with_one_offs,
        )


@modes.command("show")
@click.argument("slug", metavar="MODE")
@options.scoped
@options.store
@options.settings
@options.redact
@options.as_json
def show_mode(
    slug: str, store: str | None, settings: str | None, redact: bool, as_json: bool, **conditions: Any
) -> None:
    """Show one mode: its evidence, its cause and what to change."""
    from misstep.cli.output import print_json
    from misstep.core.masking.gate import masked
    from misstep.core.terminal import console
    from misstep.modes import find_mode, print_mode

    mode = masked(
        find_mode(slug, store=store, scope=options.scope_from(conditions), settings=settings), personal=redact
    )
    if as_json:
        print_json([mode])
    else:
        print_mode(console(), mode, options.carried(store=store))
