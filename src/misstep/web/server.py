"""Listen on an address and serve the app."""

import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn

from misstep.core.errors import MisstepError
from misstep.core.hosts import is_loopback
from misstep.core.settings import SettingsSource, settings_from
from misstep.formats import ReadOptions
from misstep.live import Alert, LiveOptions, receiving_spans
from misstep.store import StorePath, store_path
from misstep.web.app import make_app
from misstep.web.receiver import Receiver

_SHORTEST_TOKEN = 16
_EVERY_ADDRESS = ("", "0.0.0.0", "::")


def serve(
    *,
    host: str,
    port: int,
    token: str | None,
    store: StorePath,
    settings: SettingsSource,
    live: LiveOptions,
    options: ReadOptions,
    on_ready: Callable[[str], None],
    on_alert: Callable[[Alert], None],
    warn: Callable[[str], None],
) -> None:
    """Runs until it is interrupted."""
    host = "127.0.0.1" if host == "localhost" else host.strip("[]")
    make_one = "Make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"
    if not token and not is_loopback(host):
        raise MisstepError(
            f"others could reach {host or 'every address'}, so it needs --token or MISSTEP_TOKEN. {make_one}"
        )
    if token and len(token) < _SHORTEST_TOKEN:
        raise MisstepError(f"the token must have at least {_SHORTEST_TOKEN} characters. {make_one}")
    path, chosen = store_path(store), settings_from(settings)
    with ExitStack() as running:
        listener = running.enter_context(_listen(host, port))
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        linked = address if host not in _EVERY_ADDRESS else None
        intake = running.enter_context(
            receiving_spans(path, chosen, live, options, app=linked, on_alert=on_alert, warn=warn)
        )
        app = make_app(path, chosen, token=token, host=host, otlp_routes=Receiver(intake, warn).routes())
        on_ready(address)
        # No request is logged, since an address may hold the token or a search for something private.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0].lower()
        raise MisstepError(
            f"cannot listen on {host}, port {port}: {reason}. Name another with --port or --host."
        ) from None
