"""Post an alert as JSON. The address is a secret, so only its host is ever shown."""

import html
from urllib.parse import urlsplit

import msgspec

from misstep.core.errors import MisstepError
from misstep.core.times import retry_after
from misstep.live.records import Alert

_TIMEOUT_SECONDS = 10
_PASSING = (408, 425, 429)


class WebhookError(MisstepError):
    def __init__(self, message: str, *, may_pass: bool, wait: float = 0) -> None:
        super().__init__(message)
        self.may_pass, self.wait = may_pass, wait


class Webhook:
    def __init__(self, address: str) -> None:
        self._address = address.strip()
        try:
            parts = urlsplit(self._address)
            self._host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
        except ValueError:
            self._host = None
        if not self._host or not self._address.isprintable():
            raise MisstepError("the webhook must be an address that starts with https:// or http://.")

    def post(self, alert: Alert) -> None:
        import httpx2

        # Slack and its imitators show `text`, and would take <!channel> in a tool's name for a mention.
        body = msgspec.json.encode(msgspec.structs.replace(alert, text=html.escape(alert.text, quote=False)))
        headers = {"content-type": "application/json", "idempotency-key": alert.id}
        try:
            with httpx2.stream("POST", self._address, content=body, headers=headers, timeout=_TIMEOUT_SECONDS) as reply:
                status, wait = reply.status_code, reply.headers.get("retry-after", "")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            message = f"the webhook at {self._host} cannot be reached ({type(error).__name__})."
            raise WebhookError(message, may_pass=True) from None
        if not 200 <= status < 300:
            raise WebhookError(
                f"the webhook at {self._host} answered {status}{', a redirect' * (300 <= status < 400)}.",
                may_pass=status >= 500 or status in _PASSING,
                wait=retry_after(wait) or 0,
            )
