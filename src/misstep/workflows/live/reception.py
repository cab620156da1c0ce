"""All that stands behind the OTLP routes while a server runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from misstep.connect.webhook import Webhook
from misstep.core.errors import MisstepError
from misstep.core.live import Alert, LiveOptions
from misstep.core.settings import Settings
from misstep.formats import ReadOptions
from misstep.store import TraceStore, connect
from misstep.workflows.examiner import Examiner
from misstep.workflows.live.analyst import Analyst, Brief
from misstep.workflows.live.courier import Courier
from misstep.workflows.live.intake import Intake


@contextmanager
def reception(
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
    courier = Courier(store, Webhook(live.webhook) if live.webhook else None, on_alert, warn, app)
    analyst = Analyst(Brief(store.absolute(), settings, options, live.tag), warn)
    with ExitStack() as running:
        held = TraceStore(running.enter_context(connect(store, create=True)))
        running.callback(analyst.stop)
        if held.inbox.has_had_traffic():
            analyst.start()
        running.enter_context(courier.running())
        yield running.enter_context(closing(Intake(store, live.quiet, analyst.start)))
