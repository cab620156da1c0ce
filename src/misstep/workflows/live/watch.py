"""Scan a folder, and go on reading what is added to it."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from misstep.connect.webhook import Webhook
from misstep.core.errors import InputError, MisstepError
from misstep.core.live import Alert, LiveOptions, News
from misstep.core.mode import Problem, Survey
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.core.trace import Trace
from misstep.facts.membership import places_of
from misstep.formats import ReadOptions, read_traces, selected
from misstep.formats.dispatch import require_format, span_formats
from misstep.formats.files import name_of
from misstep.store import Terms, TraceStore, connect
from misstep.workflows.examiner import Examiner
from misstep.workflows.headings import mode_in_brief
from misstep.workflows.ingest.packing import batches
from misstep.workflows.live.classifier import Classifier
from misstep.workflows.live.courier import Courier
from misstep.workflows.live.folder import Changes, Folder
from misstep.workflows.scan import scan

_SECONDS_BETWEEN_LOOKS = 0.25
_REST_PER_SECOND_OF_READING = 2


class Listeners(NamedTuple):
    on_start: Callable[[Survey | None], None]
    """Given what was there at the start, if anything."""
    on_news: Callable[[News], None]
    on_alert: Callable[[Alert], None]
    warn: Callable[[str], None]


def watch(
    paths: Sequence[str], store: Path, settings: Settings, live: LiveOptions, options: ReadOptions, tell: Listeners
) -> NoReturn:
    """Runs until it is interrupted. What is there at the start raises no alert."""
    _check(paths, options)
    courier = Courier(store, Webhook(live.webhook) if live.webhook else None, tell.on_alert, tell.warn)
    folder = Folder([*paths, *filter(None, [options.outcomes])], live.quiet, store)
    tell.on_start(_first_scan(folder, store, settings, live, options, tell.warn))
    with connect(store, create=True) as database, courier.running():
        held = TraceStore(database, settings)
        reader, classifier = _Reader(held, settings, live, options, tell.warn), Classifier(held, store, settings)
        next_look = 0.0
        while True:
            if (now := time.monotonic()) >= next_look:
                if changes := folder.changes(now):
                    # Which turns make a session, and which run an outcome is for, takes all the files to tell.
                    needs_all = options.join_sessions or options.outcomes
                    reader.read(changes._replace(files=folder.files()) if needs_all else changes)
                next_look = time.monotonic() + (time.monotonic() - now) * _REST_PER_SECOND_OF_READING
            if keys := [key for batch in iter(classifier.take_new, []) for key in batch]:
                tell.on_news(_news(held, keys, settings))
            elif not classifier.use_idle_time():
                time.sleep(_SECONDS_BETWEEN_LOOKS)


def _check(paths: Sequence[str], options: ReadOptions) -> None:
    if options.sample is not None or options.strict:
        raise MisstepError("--sample and --strict need input that ends, so they do not go with --watch.")
    for path in paths:
        if not (Path(path).is_dir() or Path(path).is_file()):
            raise MisstepError(f"--watch takes folders and files that exist, and {path} is neither.")


def _first_scan(
    folder: Folder,
    store: Path,
    settings: Settings,
    live: LiveOptions,
    options: ReadOptions,
    warn: Callable[[str], None],
) -> Survey | None:
    Examiner(settings)
    require_format(options.format)
    if not (files := [name for name in folder.files() if name != options.outcomes]):
        return None
    try:
        return scan(files, store=store, settings=settings, tag=live.tag, options=options, with_traces=False)
    except InputError as error:
        warn(str(error))
        return None


class _Reader:
    def __init__(
        self, held: TraceStore, settings: Settings, live: LiveOptions, options: ReadOptions, warn: Callable[[str], None]
    ) -> None:
        self._held, self._tag, self._options, self._warn = held, live.tag, options, warn
        self._examiner, self._in_parts = Examiner(settings), span_formats()

    def read(self, changes: Changes) -> None:
        held, options, examiner = self._held, self._options, self._examiner
        problems: list[Problem] = []
        files = [name for name in changes.files if name != options.outcomes]
        traces = selected(read_traces(files, problems.append, options), options, problems.append, lambda _: None)
        examiner.take_rules(held)
        for batch in batches(self._as_far_as_they_go(traces)):
            with held.writing():
                for trace in batch:
                    self._add(trace)
        unfinished, known = set(map(name_of, changes.unfinished)), set(map(str, held.problems()))
        lasting = [problem for problem in problems if problem.file not in unfinished]
        held.note_problems(map(name_of, files), lasting)
        for warning in (warning for warning in map(str, lasting) if warning not in known):
            self._warn(warning)

    def _as_far_as_they_go(self, traces: Iterator[Trace]) -> Iterator[Trace]:
        """That none has the score is known only after the last, and must not cost the batch under way."""
        try:
            yield from traces
        except InputError as error:
            self._warn(str(error))

    def _add(self, trace: Trace) -> None:
        over = None
        if trace.source and trace.source.format in self._in_parts:
            over = self._held.key_of(trace.id)
            # The rest of its spans are in files that were not read this time.
            if over and self._held.lengths([trace.id])[trace.id] > len(trace.messages):
                return
        terms = Terms(self._examiner, self._examiner.checked_with, self._tag, is_live=True)
        self._held.writer.add(self._held.writer.parcel(trace), terms, over)


def _news(held: TraceStore, keys: Sequence[int], settings: Settings) -> News:
    gained = Counter(slug for key in keys for slug in places_of(held.analysis.assessment(key)))
    is_mode = (slug for slug, _ in gained.most_common() if held.summaries.recurs(slug))
    return News(len(keys), dict(gained.most_common()), [mode_in_brief(held, slug, Scope()) for slug in is_mode])
