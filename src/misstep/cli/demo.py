"""`misstep demo`: a first run on the bundled example."""

import click

from misstep.cli import options
from misstep.cli.scan import print_survey


@click.command()
@click.option("--mended", is_flag=True, help="Run the agent with its faults fixed.")
@click.option(
    "--store",
    metavar="FILE",
    help="The store. Default: $MISSTEP_STORE if it holds no real runs, else .misstep/demo.db.",
)
@options.as_json
def demo(mended: bool, store: str | None, as_json: bool) -> None:
    """Run the bundled example agent and scan its traces.

    The agent is a script that works a plant shop's tools, so its traces are synthetic.
    """
    from misstep.demo import demo as run_demo
    from misstep.demo import demo_store

    found = run_demo(store=store, mended=mended)
    carried = options.carried(store=demo_store(store), tag="mended" if mended else None)
    print_survey(found, carried, redact=False, as_json=as_json, with_one_offs=False)
