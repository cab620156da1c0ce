"""What `scan --watch` prints."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click

from misstep.cli.output import complain, print_json, sparing_warnings
from misstep.core.settings import Settings
from misstep.core.text import count, printable
from misstep.formats import ReadOptions
from misstep.live import Listeners, LiveOptions, News, watch
from misstep.modes import Survey

_CAUSES_NAMED = 4


def keep_watch(
    paths: Sequence[str],
    store: Path,
    settings: Settings,
    live: LiveOptions,
    options: ReadOptions,
    show: Callable[[Survey], None],
    *,
    redact: bool,
    as_json: bool,
) -> None:
    def on_start(found: Survey | None) -> None:
        if found:
            show(found)
        sys.stdout.flush()
        complain("note", f"Watching {', '.join(paths)} for more. Ctrl-C stops it.")

    def on_news(news: News) -> None:
        if as_json:
            print_json(news.modes, personal=redact)
        else:
            click.echo(printable(f"{time.strftime('%H:%M:%S')}  {_in_a_line(news)}"))
        sys.stdout.flush()

    listeners = Listeners(on_start, on_news, lambda alert: complain("alert", alert.text), sparing_warnings())
    with suppress(KeyboardInterrupt):
        watch(paths, store, settings, live, options, listeners)


def _in_a_line(news: News) -> str:
    causes = [f"{runs:,} in {slug}" for slug, runs in news.gained.items()]
    rest = f", and {count(len(causes) - _CAUSES_NAMED, 'other cause')}" * (len(causes) > _CAUSES_NAMED)
    return f"{count(news.runs, 'run')} read: {', '.join(causes[:_CAUSES_NAMED]) or 'nothing suspected'}{rest}"
