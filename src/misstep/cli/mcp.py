"""`misstep mcp`: serve the work of a reader over MCP."""

import click

from misstep.cli import options


@click.command()
@options.store
@options.settings
def mcp(store: str | None, settings: str | None) -> None:
    """Serve the same work to a coding agent over MCP, on stdio.

    It needs the mcp extra.
    """
    from misstep.core.errors import missing_extra

    try:
        from misstep.mcp import server_for
    except ImportError:
        raise missing_extra("`misstep mcp`", "mcp") from None
    server_for(store, settings).run("stdio")
