"""`misstep serve`: the review app and the OTLP receiver."""

import sys
from typing import Any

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
@click.option("--tag", metavar="TAG", help="Tag the runs that arrive. Default: their service.version.")
@options.quiet_for
@options.webhook
@options.join_sessions
@options.score
@options.pass_at
@options.as_read_options
@options.store
@options.settings
@options.as_json
def serve(tag: str | None, quiet_for: float, webhook: str | None, as_json: bool, **given: Any) -> None:
    """Open the review app, and take live traces over OTLP.

    The app has the modes, the traces, a blind queue and the profile. Spans that are sent to /v1/traces are stored, and
    their runs are placed in the modes as they end. Spans in protobuf need the otlp extra.
    """
    from misstep import web
    from misstep.cli import output
    from misstep.live import LiveOptions

    def announce(address: str) -> None:
        if as_json:
            output.print_json([{"url": address}])
        else:
            asks = " and asks for the token" * bool(given["token"])
            click.echo(f"The review app is at {address}{asks}. Ctrl-C stops it.")
            click.echo(f"To send it live traces, set OTEL_EXPORTER_OTLP_ENDPOINT={address.rstrip('/')}")
        sys.stdout.flush()

    web.serve(
        live=LiveOptions(quiet=quiet_for, webhook=webhook, tag=tag),
        on_ready=announce,
        on_alert=lambda alert: output.complain("alert", alert.text),
        warn=output.sparing_warnings(),
        **given,
    )
