"""`misstep export`: write cases for another evaluation tool."""

import shlex

import click

import misstep
from misstep.cli import options

_NEXT = {
    "braintrust": "bt datasets create NAME --file {}",
    "inspect": "cd {} && inspect eval task.py --model PROVIDER/MODEL",
    "promptfoo": "cd {} && promptfoo eval",
}


@click.command()
@click.argument("cases", metavar="DIR")
@click.option("--for", "tool", type=click.Choice(list(_NEXT)), required=True, help="The tool that will run them.")
@click.option("-o", "--output", "to", metavar="PATH", required=True, help="A file for braintrust, or else a folder.")
@options.as_json
def export(cases: str, tool: str, to: str, as_json: bool) -> None:
    """Write cases for another evaluation tool.

    DIR is a folder that `misstep freeze` wrote. For Inspect and promptfoo the export includes a grader, which needs
    misstep to be installed where it runs. It has no judge, so judged cases are left out.
    """
    from misstep.cli import output
    from misstep.core.text import count, printable

    exported = misstep.export_cases(cases, tool=tool, to=to)
    for text in exported.warnings:
        output.warning(text)
    if as_json:
        output.print_json([exported])
    else:
        click.echo(printable(f"Wrote {count(len(exported.cases), 'case')} to {to}."))
        click.echo(printable(f"Next: {_NEXT[tool].format(shlex.quote(to))}"))
