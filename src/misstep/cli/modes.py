"""`misstep modes`: list the modes, or show one."""

from typing import Any

import click

from misstep.cli import options
from misstep.cli.decisions import DECISIONS


@click.group(invoke_without_command=True, commands=DECISIONS)
@options.scoped
@options.with_one_offs
@click.option("--compare", "tags", nargs=2, metavar="OLD NEW", help="Say how each mode changed between two tags.")
@click.option("--fail-on", metavar="CHANGES", help="With --compare, exit 1 on any of these, such as new,worse.")
@click.option("--markdown", is_flag=True, help="With --compare, print a summary for a pull request.")
@options.limit
@options.store
@options.settings
@options.redact
@options.as_json
def modes(
    with_one_offs: bool,
    tags: tuple[str, str] | None,
    fail_on: str | None,
    markdown: bool,
    limit: int | None,
    redact: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """List the failure modes, worst first, and decide on them."""
    if (fail_on is not None or markdown) and not tags:
        raise click.UsageError("--fail-on and --markdown need --compare OLD NEW.")
    if options.passed_down():
        return
    if tags:
        _compare(tags, fail_on, limit, markdown=markdown, redact=redact, as_json=as_json, **given)
        return
    from misstep.cli import output
    from misstep.modes import print_modes, survey

    found = survey(with_traces=False, **given)
    with_one_offs = with_one_offs or bool(given["scope"].mode)
    if as_json:
        output.print_json(found.listed(with_one_offs=with_one_offs)[:limit], personal=redact)
    else:
        carried = options.carried(store=given["store"])
        output.print_view(print_modes, found, redact, carried, limit=output.rows(limit), with_one_offs=with_one_offs)


def _compare(
    tags: tuple[str, str], fail_on: str | None, limit: int | None, *, markdown: bool, redact: bool, **given: Any
) -> None:
    from misstep.cli import output
    from misstep.core.masking.gate import masked
    from misstep.modes import CHANGES, compare_modes, print_shifts, shifts_as_markdown

    as_json, gate = given.pop("as_json"), set() if fail_on is None else {name.strip() for name in fail_on.split(",")}
    if unknown := sorted(gate.difference(CHANGES)):
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(CHANGES)}.", param_hint="--fail-on")
    if as_json and markdown:
        raise click.UsageError("choose one of --json and --markdown.")
    shifts = compare_modes(*tags, **given)
    with output.ending_with(int(any(each.change in gate for each in shifts))):
        if as_json:
            output.print_json(shifts[:limit], personal=redact)
        elif markdown:
            click.echo(shifts_as_markdown(masked(shifts, personal=redact), tags, limit=output.rows(limit)))
        else:
            output.print_view(print_shifts, shifts, redact, tags, limit=output.rows(limit))


@modes.command("show")
@click.argument("slug", metavar="MODE")
@click.option("--brief", is_flag=True, help="Print a Markdown brief for whoever is to fix it.")
@options.scoped
@options.store
@options.settings
@options.redact
@options.as_json
def show_mode(slug: str, brief: bool, redact: bool, as_json: bool, **given: Any) -> None:
    """Show one mode: its evidence, its cause and what to change."""
    from misstep.cli import output
    from misstep.modes import find_mode, mode_brief, print_mode

    if brief:
        text = mode_brief(slug, redact=redact, **given)
        if as_json:
            output.print_json([{"slug": slug, "brief": text}])
        else:
            click.echo(text, nl=False)
        return
    mode = find_mode(slug, **given)
    if as_json:
        output.print_json([mode], personal=redact)
    else:
        output.print_view(print_mode, mode, redact, options.carried(store=given["store"]))
