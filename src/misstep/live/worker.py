"""The process that analyses what the receiver has stored. Being a process, it leaves the server its own core."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import NamedTuple, NoReturn

from misstep.core.errors import MisstepError
from misstep.core.settings import Settings
from misstep.formats import ReadOptions
from misstep.live.assembly import Assembly
from misstep.live.classifier import Classifier
from misstep.live.inbox import Inbox
from misstep.modes import open_store
from misstep.scanning import Examiner, collect_seldom, own_output, spawn

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_AFTER_A_FAULT = 5
_SECONDS_BETWEEN_CLEARINGS = 3600
_SECONDS_TO_KEEP_OTHER_TRAFFIC = 24 * 3600


class WorkerSetup(NamedTuple):
    store: Path
    settings: Settings
    options: ReadOptions
    tag: str | None


class LiveWorker:
    """The process, as its parent sees it. It is started again if it dies."""

    def __init__(self, setup: WorkerSetup, warn: Callable[[str], None]) -> None:
        self._setup, self._warn = setup, warn
        self._supervisor = Thread(target=self._keep_running, daemon=True)
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped, self._changing = Event(), Lock()

    def start(self) -> None:
        with self._changing:
            if self._supervisor.ident is None:
                self._supervisor.start()

    def stop(self) -> None:
        with self._changing:
            self._stopped.set()
            if self._process:
                self._process.kill()
                self._process.wait()

    def _keep_running(self) -> None:
        while True:
            with self._changing:
                if self._stopped.is_set():
                    return
                process = self._process = spawn(main)
            self._relay_warnings(process)
            if not self._stopped.is_set():
                self._warn(f"the analysis stopped (exit {process.returncode}) and starts again. No span is lost.")
                self._stopped.wait(_SECONDS_AFTER_A_FAULT)

    def _relay_warnings(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        with suppress(OSError), process:
            pickle.dump(self._setup, process.stdin)
            process.stdin.flush()
            for line in process.stdout:
                self._warn(line.decode(errors="replace").strip())


def main() -> NoReturn:
    setup: WorkerSetup = pickle.load(sys.stdin.buffer)
    warnings = own_output()
    collect_seldom()
    Thread(target=_end_with_the_parent, daemon=True).start()

    def warn(text: str) -> None:
        warnings.write(f"{' '.join(text.split())}\n".encode(errors="replace"))
        warnings.flush()

    while True:
        try:
            _work(setup, warn)
        except MisstepError as error:
            warn(f"the analysis is held up: {error}")
        time.sleep(_SECONDS_AFTER_A_FAULT)


def _end_with_the_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _work(setup: WorkerSetup, warn: Callable[[str], None]) -> None:
    """Returns only if another server is analysing this store."""
    with open_store(setup.store, setup.settings) as held, held.claimed("live") as is_ours:
        held.work_in_bulk()
        if not is_ours:
            return
        assembly = Assembly(held, Examiner(setup.settings), setup.options, setup.tag, warn)
        classifier, cleared_at = Classifier(held, setup.store, setup.settings), 0.0
        while True:
            if (now := time.time()) > cleared_at + _SECONDS_BETWEEN_CLEARINGS:
                Inbox(held).drop_passed_over(now - _SECONDS_TO_KEEP_OTHER_TRAFFIC)
                cleared_at = now
            if not (assembly.take_due(now) + len(classifier.take_new()) or classifier.use_idle_time()):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
