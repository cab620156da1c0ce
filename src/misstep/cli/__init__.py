"""The command line. Each command parses its request, calls one workflow and shows the result.

Commands import their workflow when they run, so that `--help` is quick.
"""

import click

from misstep import __version__
from misstep.cli.agent import agent, mcp
from misstep.cli.agreement import agreement
from misstep.cli.attach import attach
from misstep.cli.convert import convert
from misstep.cli.demo import demo
from misstep.cli.discover import discover
from misstep.cli.export import export
from misstep.cli.freeze import freeze
from misstep.cli.group import StagedGroup
from misstep.cli.judge import judge
from misstep.cli.label import label
from misstep.cli.modes import modes
from misstep.cli.probe import probe
from misstep.cli.profile import profile
from misstep.cli.prove import prove
from misstep.cli.pull import pull
from misstep.cli.push import push
from misstep.cli.replay import replay
from misstep.cli.report import report
from misstep.cli.rules import rules
from misstep.cli.sample import sample
from misstep.cli.scan import scan
from misstep.cli.search import search
from misstep.cli.serve import serve
from misstep.cli.show import show
from misstep.cli.store import store_group
from misstep.cli.traces import traces
from misstep.cli.triage import triage


@click.group("misstep", cls=StagedGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="misstep")
def main() -> None:
    """Find the failure modes in an AI agent's traces, with no API key.

    Start with `misstep scan PATH`, or with `misstep demo` if you have no traces at hand.
    """


main.add_stage("Find failures", scan, rules, triage, demo)
main.add_stage("Look into them", modes, traces, show, search, report)
main.add_stage("Have them read", judge, discover, agent, mcp)
main.add_stage("Review and measure", sample, serve, label, agreement, profile)
main.add_stage("Keep them fixed", freeze, replay, prove, probe, export)
main.add_stage("Move traces", convert, attach, pull, push, store_group)
