"""Show each alert, and post it to the webhook."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote

from misstep.core.errors import MisstepError
from misstep.core.masking.gate import masked
from misstep.core.scope import Scope
from misstep.core.times import stamp
from misstep.core.trace import digest
from misstep.live.alert_tables import AlertStore, Notice
from misstep.live.records import Alert
from misstep.live.webhook import Webhook, WebhookError
from misstep.modes import ModeReader, Store, open_store

_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_AFTER_A_FAULT = 5
_LEASE_SECONDS = 60
_LONGEST_WAIT = 600
_SECONDS_OF_TRYING = 24 * 3600
_TRACES_NAMED = 10
_HEADLINES = {
    "new_mode": "New suspected failure mode",
    "mode_returned": "A fixed mode is back",
    "catastrophic": "Suspected catastrophic failure",
}


class AlertSender:
    def __init__(
        self,
        store: Path,
        webhook: Webhook | None,
        show: Callable[[Alert], None],
        warn: Callable[[str], None],
        app: str | None = None,
    ) -> None:
        """`app` is the review app's address, for links."""
        self._store, self._webhook, self._show, self._warn, self._app = store, webhook, show, warn, app
        self._stopped = Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """In a thread, so that a slow webhook holds nothing up."""
        thread = Thread(target=self._run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopped.set()
            thread.join(2)

    def deliver(self, held: Store, now: float) -> None:
        for notice in AlertStore(held).take_to_show(now):
            if alert := self._alert(held, notice):
                self._show(alert)
        if not self._webhook:
            AlertStore(held).give_up(now - _SECONDS_OF_TRYING)
            return
        for notice in AlertStore(held).take_to_post(now, _LEASE_SECONDS):
            AlertStore(held).post_again(
                notice, self._post(self._webhook, self._alert(held, notice), now - notice.due_at, now)
            )

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                with open_store(self._store) as held:
                    while not self._stopped.wait(_SECONDS_BETWEEN_LOOKS):
                        self.deliver(held, time.time())
            except MisstepError as error:
                self._warn(f"alerts are held up: {error}")
                self._stopped.wait(_SECONDS_AFTER_A_FAULT)

    def _post(self, webhook: Webhook, alert: Alert | None, age: float, now: float) -> float | None:
        """Gives when to try again."""
        try:
            if alert and age < _SECONDS_OF_TRYING:
                webhook.post(alert)
        except WebhookError as error:
            self._warn(f"{error} {'It will be tried again.' if error.may_pass else 'The alert was dropped.'}")
            return now + min(max(age, error.wait, 1), _LONGEST_WAIT) if error.may_pass else None
        return None

    def _alert(self, held: Store, notice: Notice) -> Alert | None:
        """None if the mode has lost its runs since, to a late span or to a person."""
        slug = held.people.curation().destination(notice.mode)
        if slug not in (reader := ModeReader(held, Scope(), slug)).tallies:
            return None
        mode = reader.heading(slug)
        runs = mode.runs if notice.event == "new_mode" else len(notice.traces)
        url = self._app and f"{self._app}modes/{quote(slug, safe='')}"
        where = f"{runs:,} run{'s' * (runs > 1)}, such as {notice.traces[0]}" if runs > 1 else f"run {notice.traces[0]}"
        return masked(
            Alert(
                id=digest(notice.event, notice.mode, notice.traces[0], notice.due_at),
                event=notice.event,
                text=f"{_HEADLINES[notice.event]}: {mode.title} ({slug}), in {where}. {url or ''}".strip(),
                mode=mode,
                traces=notice.traces[:_TRACES_NAMED],
                runs=runs,
                time=stamp(datetime.fromtimestamp(notice.due_at, UTC)),
                url=url,
            )
        )
