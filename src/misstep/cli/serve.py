import click

from misstep.cli import options


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, show_default=True, metavar="P", help="0 takes any free one."
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Any but loopback needs a token."
)
@click.option(
    "--token", envvar="MISSTEP_TOKEN", metavar="TEXT", help="Ask every visitor for this. Default: $MISSTEP_TOKEN."
)
@options.store
@options.settings
@options.as_json
def serve(port: int, host: str, token: str | None, store: str | None, settings: str | None, as_json: bool) -> None:
    """Open the review app: modes, traces, a blind queue and the profile."""
    import sys

    from misstep import web
    from misstep.cli.output import print_json

    def announce(address: str) -> None:
        if as_json:
            print_json([{"url": address}])
        else:
            click.echo(f"The review app is at {address}{' and asks for the token' * bool(token)}. Ctrl-C stops it.")
        sys.stdout.flush()

    web.serve(host=host, port=port, token=token, store=store, settings=settings, on_ready=announce)
