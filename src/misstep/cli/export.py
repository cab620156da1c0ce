import shlex

import click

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
    from misstep.cases import export_cases
    from misstep.cli.output import complain, print_json
    from misstep.core.text import printable

    exported = export_cases(cases, tool=tool, to=to)
    for warning in exported.warnings:
        complain("warning", warning)
    if as_json:
        print_json([exported])
    else:
        count = len(exported.cases)
        click.echo(printable(f"Wrote {count:,} case{'s' * (count != 1)} to {to}."))
        click.echo(printable(f"Next: {_NEXT[tool].format(shlex.quote(to))}"))
