"""Other processes of misstep's own, which end when their parent does."""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from math import ceil
from pathlib import Path
from threading import Lock, local
from typing import IO, Any, Self, TypeVar

from misstep.core.errors import MisstepError

T = TypeVar("T")
R = TypeVar("R")

_TASKS_AHEAD = 2


def spawn(main: Callable[[], object]) -> "subprocess.Popen[bytes]":
    """Not by multiprocessing, which would run the caller's own script again. Ctrl-C reaches only the parent."""
    command = [sys.executable, "-P", "-c", f"from {main.__module__} import {main.__name__} as main; main()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
    )


def own_output() -> IO[bytes]:
    """In a child: the way to its parent, which a user's check cannot print into."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return output


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # A container may see every core of its host, and be allowed the time of two.
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text(encoding="ascii").split()
        return min(usable, ceil(int(quota) / int(period)))
    return usable


class Workers:
    """Gives results in the order of their tasks, so the number of processes changes nothing but the time."""

    def __init__(self, most: int | None = None) -> None:
        if most is not None and most < 1:
            raise MisstepError(f"jobs is {most}, and must be at least 1.")
        self._most = most or cores()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._changing = Lock()
        self._open()

    def _open(self) -> None:
        self._threads, self._own, self._is_closed = ThreadPoolExecutor(self._most, "worker"), local(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._changing:
            self._is_closed = True
            for process in self._processes:
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:
                pass
        self._processes.clear()

    def restart(self) -> None:
        """Frees what the processes have cached. New ones start when there is work that is worth them."""
        self.close()
        self._open()

    def map(
        self,
        job: Callable[[Any], R],
        tasks: Iterable[T],
        *,
        worth_starting: int,
        work_in: Callable[[T], object] = lambda task: task,
    ) -> Iterator[tuple[T, R | None]]:
        """The job is given the `work_in` each task, and a task with none only keeps its place.

        With fewer tasks than are `worth_starting` for, no process is.
        """
        pairs, ahead, busy = ((task, work_in(task)) for task in tasks), deque[tuple[T, object]](), 0

        def here() -> Iterator[tuple[T, R | None]]:
            return ((task, job(work) if work else None) for task, work in _drained(ahead))

        for task, work in pairs:
            ahead.append((task, work))
            busy += bool(work)
            if self._most > 1 and busy >= (2 if self._processes else worth_starting):
                yield from self._in_parallel(pickle.dumps(job), chain(_drained(ahead), pairs))
            elif self._most == 1 or len(ahead) > worth_starting:
                yield from here()
        yield from here()

    def _in_parallel(self, job: bytes, pairs: Iterator[tuple[T, object]]) -> Iterator[tuple[T, Any]]:
        under_way: deque[tuple[T, Future[bytes] | None]] = deque()
        for task, work in pairs:
            under_way.append((task, self._threads.submit(self._ask, job, work) if work else None))
            if len(under_way) > _TASKS_AHEAD * self._most:
                yield _answered(*under_way.popleft())
        while under_way:
            yield _answered(*under_way.popleft())

    def _ask(self, job: bytes, task: object) -> bytes:
        """Each thread has a process of its own, and sends it a job only once."""
        own = self._own
        with self._changing:
            if not hasattr(own, "process") and not self._is_closed:
                own.process, own.job = spawn(work), None
                self._processes.append(own.process)
        try:
            _send(own.process.stdin, b"" if own.job is job else job, pickle.dumps(task))
            own.job = job
            return _receive(own.process.stdout)
        except (OSError, EOFError):
            raise MisstepError(
                f"a worker process died (exit {own.process.wait()}), perhaps for lack of memory. What was stored is "
                "kept. Run the command again, with --jobs 1 if it recurs."
            ) from None


def work() -> None:
    output, job = own_output(), None
    with suppress(EOFError, BrokenPipeError):
        while True:
            if sent := _receive(sys.stdin.buffer):
                job = pickle.loads(sent)
                collect_seldom()
            assert job
            task = pickle.loads(_receive(sys.stdin.buffer))
            try:
                answer = job(task)
            except MisstepError as error:
                answer = error
            except Exception as error:
                answer = RuntimeError(f"{type(error).__name__}: {error}")
            _send(output, pickle.dumps(answer))
    os._exit(0)


def collect_seldom() -> None:
    """The analysis makes many short-lived objects, and by default Python looks through them for every 700."""
    gc.set_threshold(50_000, 5, 5)


def _drained(queue: deque[T]) -> Iterator[T]:
    while queue:
        yield queue.popleft()


def _answered(task: T, future: Future[bytes] | None) -> tuple[T, Any]:
    if isinstance(answer := future and pickle.loads(future.result()), Exception):
        raise answer
    return task, answer


def _send(pipe: IO[bytes], *messages: bytes) -> None:
    for message in messages:
        pipe.write(len(message).to_bytes(8))
        pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    if len(size := pipe.read(8)) < 8 or len(message := pipe.read(int.from_bytes(size))) < int.from_bytes(size):
        raise EOFError
    return message
