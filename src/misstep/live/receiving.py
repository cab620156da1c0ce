"""All that stands behind the OTLP routes while a server runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from misstep.core.errors import MisstepError
from misstep.core.settings import Settings
from misstep.formats import ReadOptions
from misstep.live.inbox import Inbox
from misstep.live.intake import Intake
from misstep.live.records import Alert, LiveOptions
from misstep.live.sending import AlertSender
from misstep.live.webhook import Webhook
from misstep.live.worker import LiveWorker, WorkerSetup
from misstep.modes import open_store
from misstep.scanning import Examiner


@contextmanager
def receiving_spans(
    store: Path,
    settings: Settings,
    live: LiveOptions,
    options: ReadOptions,
    *,
    app: str | None,
    on_alert: Callable[[Alert], None],
    warn: Callable[[str], None],
) -> Iterator[Intake]:
    """The analysis starts with the first span, so that a store that is only being reviewed holds still."""
    if options.pass_at is not None and options.score is None:
        raise MisstepError("--pass-at needs --score, since live runs may come with any scores.")
    Examiner(settings)
    sender = AlertSender(store, Webhook(live.webhook) if live.webhook else None, on_alert, warn, app)
    worker = LiveWorker(WorkerSetup(store.absolute(), settings, options, live.tag), warn)
    with ExitStack() as running:
        held = running.enter_context(open_store(store, create=True))
        running.callback(worker.stop)
        if Inbox(held).has_had_traffic():
            worker.start()
        running.enter_context(sender.running())
        yield running.enter_context(closing(Intake(store, live.quiet, worker.start)))
