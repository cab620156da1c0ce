"""Place new runs in modes by what is already known, and learn afresh as the store grows."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from misstep.core.settings import Settings
from misstep.discover.knowledge import Knowledge
from misstep.discover.tasks import LARGEST_PANEL
from misstep.store import TraceStore, connect
from misstep.workflows.live.alarms import Alarms
from misstep.workflows.refresh import conclusions, extend_splits, learn

_RUNS_PER_ROUND = 100
_GROWTH_BEFORE_A_REFIT = 0.1
_LEAST_SECONDS_BETWEEN_REFITS = 5
_REST_PER_SECOND_OF_REFITTING = 10


class _Lesson(NamedTuple):
    knowledge: Knowledge
    rules: list[tuple[str, str]]
    """As they stood. Once they differ it would name findings that the store has no words for."""
    revision: int | None
    labels: int
    runs: int
    seconds: float


class Classifier:
    """Until it has learned, a run stands in the modes that the checks and the rules in force give it."""

    def __init__(self, held: TraceStore, store: Path, settings: Settings) -> None:
        self._held, self._store, self._settings = held, store, settings
        self._alarms = Alarms(held, settings)
        self._lesson: _Lesson | None = None
        self._learning: Future[_Lesson] | None = None
        self._sweep: Iterator[None] = iter(())
        self._news, self._next_refit = 0, 0.0

    def take_new(self) -> list[int]:
        """Gives the keys of the runs that it concluded."""
        self._keep_learning()
        analysis, lesson = self._held.analysis, self._lesson
        if not lesson or not (batch := analysis.unconcluded(_RUNS_PER_ROUND)):
            return []
        tasks = {run.assessment.siblings for run in batch.values() if run.assessment.siblings}
        beside = [run for key, run in analysis.beside(tasks, LARGEST_PANEL + 1).items() if key not in batch]
        concluded = conclusions(self._held, batch, lesson.knowledge, self._settings, beside)
        with self._held.writing():
            keys = analysis.conclude(concluded) if _rules_of(self._held) == lesson.rules else []
        extend_splits(self._held, self._settings)
        with self._held.writing():
            self._alarms.raise_for(keys)
            analysis.mark_concluded(keys)
        self._news += len(keys)
        return keys

    def use_idle_time(self) -> bool:
        """Concludes a few of the older runs again, if there has been a refit. Gives whether it did."""
        return any(True for _ in self._sweep)

    def _keep_learning(self) -> None:
        if self._learning and self._learning.done():
            learned, self._learning = self._learning, None
            self._rest(0)
            self._lesson = learned.result()
            self._rest(self._lesson.seconds)
            self._sweep = self._concluding_all(self._lesson)
        if self._lesson and self._lesson.rules != _rules_of(self._held):
            self._lesson, self._sweep, self._next_refit = None, iter(()), 0.0
        has_grown = self._lesson is None or self._news > self._lesson.runs * _GROWTH_BEFORE_A_REFIT
        if has_grown and not self._learning and time.monotonic() >= self._next_refit:
            self._news, self._learning = 0, Future()
            Thread(target=self._learn, args=[self._learning], daemon=True).start()

    def _learn(self, result: Future[_Lesson]) -> None:
        started = time.monotonic()
        try:
            with connect(self._store, create=False) as database:
                held = TraceStore(database)
                taken_in = held.analysis.pending_revision(), held.people.changes(), held.size()
                knowledge = learn(held, self._settings)
                lesson = _Lesson(knowledge, _rules_of(held), *taken_in, time.monotonic() - started)
        except Exception as error:
            result.set_exception(error)
        else:
            result.set_result(lesson)

    def _concluding_all(self, lesson: _Lesson) -> Iterator[None]:
        spent, started = 0.0, time.monotonic()
        for batch in self._held.analysis.batches():
            concluded = conclusions(self._held, batch, lesson.knowledge, self._settings)
            with self._held.writing():
                self._held.analysis.conclude(concluded)
            spent += time.monotonic() - started
            self._rest(lesson.seconds + spent)
            yield
            started = time.monotonic()
        extend_splits(self._held, self._settings)
        with self._held.writing():
            self._alarms.raise_for_new_modes()
            self._held.analysis.settle(lesson.revision, lesson.labels)

    def _rest(self, cost: float) -> None:
        self._next_refit = time.monotonic() + max(_LEAST_SECONDS_BETWEEN_REFITS, cost * _REST_PER_SECOND_OF_REFITTING)


def _rules_of(held: TraceStore) -> list[tuple[str, str]]:
    return sorted((rule.name, rule.status) for rule in held.rules.all())
