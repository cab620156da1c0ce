"""Scan a folder, and go on reading what is added to it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, NoReturn

from misstep.core.errors import InputError, MisstepError
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.formats import ReadOptions, name_of, require_format
from misstep.live.classifier import Classifier
from misstep.live.folder import Changes, Folder
from misstep.live.records import Alert, LiveOptions, News
from misstep.live.sending import AlertSender
from misstep.live.webhook import Webhook
from misstep.modes import Store, Survey, mode_in, open_store, places_of
from misstep.scanning import (
    Checked,
    Examiner,
    LocalReading,
    Memory,
    Packing,
    ReadingStore,
    ScanWriter,
    Source,
    Workers,
    scan,
    sources_of,
)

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
    sender = AlertSender(store, Webhook(live.webhook) if live.webhook else None, tell.on_alert, tell.warn)
    folder = Folder([*paths, *filter(None, [options.outcomes])], live.quiet, store)
    found = _first_scan(folder, store, settings, live, options, tell.warn)
    with open_store(store, settings, create=True) as held, sender.running():
        reader = _Reader(paths, store, Packing(Examiner(settings), options), live.tag, tell.warn)
        # This only recalls what the scan has read, but for the files that were too new for it to trust.
        reader.read(folder.files(), Changes(folder.files(), set()))
        tell.on_start(found)
        classifier, next_look = Classifier(held, store, settings), 0.0
        while True:
            if (now := time.monotonic()) >= next_look:
                if changes := folder.changes(now):
                    reader.read(folder.files(), changes)
                next_look = time.monotonic() + (time.monotonic() - now) * _REST_PER_SECOND_OF_READING
            if keys := [key for batch in iter(classifier.take_new, []) for key in batch]:
                tell.on_news(_news(held, keys))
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
    """Scans the folder again, as it stood when each file last rested. What has not changed is not opened."""

    def __init__(
        self, paths: Sequence[str], store: Path, packing: Packing, tag: str | None, warn: Callable[[str], None]
    ) -> None:
        self._paths, self._store, self._packing, self._tag, self._warn = paths, store, packing, tag, warn
        self._sources: dict[str, Source] = {}
        self._memory: Memory = {}

    def read(self, files: Sequence[str], changes: Changes) -> None:
        changed = [name for name in changes.files if name != self._packing.options.outcomes]
        held = self._sources | {each.path: each for each in sources_of(changed, self._store, have_rested=True)}
        self._sources = {name: held[name] for name in files if name in held and held[name].size is not None}
        with ExitStack() as running:
            writer = ScanWriter(self._store, self._packing.examiner, self._tag, running, lambda _: None, self._memory)
            packing = self._packing._replace(checked=Checked(self._store, ReadingStore(writer.held).newest_key()))
            reading = LocalReading(writer, packing, running.enter_context(Workers(1)), self._store, self._warn)
            try:
                reading.read_files(list(self._sources.values()), self._paths)
            except InputError as error:
                self._warn(str(error))
                return
            unfinished, known = set(map(name_of, changes.unfinished)), set(map(str, writer.held.problems()))
            lasting = [problem for problem in writer.problems if problem.file not in unfinished]
            writer.held.note_problems(writer.files, lasting)
        for warning in (warning for warning in map(str, lasting) if warning not in known):
            self._warn(warning)


def _news(held: Store, keys: Sequence[int]) -> News:
    gained = Counter(slug for key in keys for slug in places_of(held.analysis.assessment(key)))
    is_mode = (slug for slug, _ in gained.most_common() if held.summaries.recurs(slug))
    return News(len(keys), dict(gained.most_common()), [mode_in(held, slug, Scope()) for slug in is_mode])
