"""Place new runs in modes by what is already known, and learn afresh as the store grows."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from misstep.baseline import Refitted
from misstep.core.settings import Settings
from misstep.live.alerting import Alerting
from misstep.modes import Store, open_store
from misstep.scanning import Concluder, batches_of, extend_splits, learn, regroup

_RUNS_PER_ROUND = 100
_LEAST_SECONDS_BETWEEN_REFITS = 5
_REST_PER_SECOND_OF_REFITTING = 10


class _Learned(NamedTuple):
    concluder: Concluder
    refitted: dict[str, Refitted | None]
    rules: list[tuple[str, str]]
    """As they stood. Once they differ it would name findings that the store has no words for."""
    seconds: float


class Classifier:
    """Until it has learned, a run stands in the modes that the checks and the rules in force give it."""

    def __init__(self, held: Store, store: Path, settings: Settings) -> None:
        self._held, self._store, self._settings = held, store, settings
        self._alerting = Alerting(held)
        self._learned: _Learned | None = None
        self._learning: Future[_Learned] | None = None
        self._sweep: Iterator[bool] = iter(())
        self._has_news, self._next_refit = False, 0.0

    def take_new(self) -> list[int]:
        """Gives the keys of the runs that it concluded."""
        self._keep_learning()
        held, learned = self._held, self._learned
        if not learned or not (waiting := held.analysis.unconcluded(is_live=True, most=_RUNS_PER_ROUND)):
            return []
        regroup(held, self._settings)
        concluded = [each for batch in batches_of(held, waiting) for each in learned.concluder.conclude(batch)]
        with held.writing():
            keys = held.analysis.conclude(concluded) if _rules_of(held) == learned.rules else []
        extend_splits(held, self._settings)
        with held.writing():
            self._alerting.raise_for(keys)
            held.analysis.mark_concluded(keys, is_live=True)
        self._has_news = True
        return keys

    def use_idle_time(self) -> bool:
        """Concludes a few of the older runs again, if there has been a refit. Gives whether it did."""
        return next(self._sweep, False)

    def _keep_learning(self) -> None:
        if self._learning and self._learning.done():
            result, self._learning = self._learning, None
            self._learned = result.result()
            self._rest(self._learned.seconds)
            self._sweep = self._concluding_all(self._learned)
        if self._learned and self._learned.rules != _rules_of(self._held):
            self._learned, self._sweep = None, iter(())
        is_rested = self._has_news and time.monotonic() >= self._next_refit
        if not self._learning and (not self._learned or (is_rested and self._held.baselines.due(for_labels=False))):
            self._has_news, self._learning = False, Future()
            Thread(target=self._learn, args=[self._learning], daemon=True).start()

    def _learn(self, result: Future[_Learned]) -> None:
        started = time.monotonic()
        try:
            with open_store(self._store, self._settings) as held:
                regroup(held, self._settings)
                concluder, refitted = learn(held, self._settings, held.groups.agents())
                learned = _Learned(concluder, refitted, _rules_of(held), time.monotonic() - started)
        except Exception as error:
            result.set_exception(error)
        else:
            result.set_result(learned)

    def _concluding_all(self, learned: _Learned) -> Iterator[bool]:
        if not learned.refitted:
            return
        spent, started = learned.seconds, time.monotonic()
        for batch in batches_of(self._held, [], learned.refitted):
            concluded = learned.concluder.conclude(batch)
            with self._held.writing():
                self._held.analysis.mark_concluded(self._held.analysis.conclude(concluded), is_live=False)
            spent += time.monotonic() - started
            self._rest(spent)
            yield True
            started = time.monotonic()
        extend_splits(self._held, self._settings)
        with self._held.writing():
            self._alerting.raise_for_new_modes()
            self._held.baselines.put(learned.refitted)

    def _rest(self, cost: float) -> None:
        self._next_refit = time.monotonic() + max(_LEAST_SECONDS_BETWEEN_REFITS, cost * _REST_PER_SECOND_OF_REFITTING)


def _rules_of(held: Store) -> list[tuple[str, str]]:
    return sorted((rule.name, rule.status) for rule in held.rules.all())
