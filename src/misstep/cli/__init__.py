"""The command line. Each command parses its request, calls one feature and shows the result.

A command's module is loaded when it is named, and imports its feature when it runs, so that `--help` is quick.
"""

import click

from misstep import __version__
from misstep.cli.group import StagedGroup


@click.group("misstep", cls=StagedGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="misstep")
def main() -> None:
    """Find the failure modes in an AI agent's traces, with no API key.

    Start with `misstep scan PATH`, or with `misstep demo` if you have no traces at hand.
    """


main.add_stage("Find failures", "scan", "rules", "triage", "demo")
main.add_stage("Look into them", "modes", "traces", "show", "search", "report")
main.add_stage("Have them read", "judge", "discover", "agent", "mcp")
main.add_stage("Review and measure", "sample", "serve", "label", "agreement", "profile")
main.add_stage("Keep them fixed", "freeze", "replay", "prove", "probe", "export")
main.add_stage("Move traces", "convert", "attach", "pull", "push", "store")
