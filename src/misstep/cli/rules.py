"""`misstep rules`: list, test, accept and drop rules."""

from typing import TYPE_CHECKING, Any

import click

from misstep.cli import options

if TYPE_CHECKING:
    from misstep.core.rule import Rule, Status


@click.group(invoke_without_command=True)
@options.store
@options.settings
@options.redact
@options.as_json
def rules(store: str | None, settings: str | None, redact: bool, as_json: bool) -> None:
    """List, test, accept and drop rules.

    A rule is a CEL expression that finds a failure. You write them in misstep.toml, and a scan of graded runs
    proposes others.
    """
    if options.passed_down():
        return
    from misstep.scanning import list_rules

    _print(list_rules(store=store, settings=settings), store, redact=redact, as_json=as_json)


@rules.command("test")
@click.argument("names", metavar="[RULE]...", nargs=-1)
@options.scoped
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="At most N hits. Default: 5, or all with --json."
)
@options.store
@options.settings
@options.redact
@options.as_json
def try_rule(names: tuple[str, ...], limit: int | None, redact: bool, as_json: bool, **given: Any) -> None:
    """Show a rule's hits, precision and recall. Nothing is stored.

    RULE is a rule's name, a .toml file of rules or a CEL expression. With none, every rule is tested.
    """
    from msgspec.structs import replace

    from misstep.cli import output
    from misstep.scanning import HITS_SHOWN, print_trials, try_rules

    most = HITS_SHOWN if limit is None and not as_json else limit
    trials = [replace(trial, hits=trial.hits[:most]) for trial in try_rules(*names, **given)]
    if as_json:
        output.print_json(trials, personal=redact)
    else:
        output.print_view(print_trials, trials, redact)


def _deciding(name: str, status: "Status", summary: str) -> None:
    @rules.command(name, help=summary)
    @click.argument("names", metavar="RULE...", nargs=-1, required=True)
    @options.store
    @options.settings
    @options.redact
    @options.as_json
    def decide(names: tuple[str, ...], store: str | None, settings: str | None, redact: bool, as_json: bool) -> None:
        from misstep.scanning import decide_rules

        _print(decide_rules(names, status, store=store, settings=settings), store, redact=redact, as_json=as_json)


_deciding("accept", "accepted", "Keep a proposed rule, and run it on every trace from now on.")
_deciding("drop", "dropped", "Remove a stored rule's findings. It is not proposed again.")


def _print(listed: list["Rule"], store: str | None, *, redact: bool, as_json: bool) -> None:
    from misstep.cli import output
    from misstep.scanning import print_rules

    if as_json:
        output.print_json(listed, personal=redact)
    else:
        output.print_view(print_rules, listed, redact, options.carried(store=store))
