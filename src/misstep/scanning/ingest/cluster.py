"""Read an input on a Dask cluster. This process lists the files, and copies the workers' shards into the store."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from misstep.core.errors import InputError, MisstepError, missing_extra
from misstep.core.problem import Problem
from misstep.formats import BLOCK_BYTES, in_company
from misstep.scanning.ingest.packing import Packing
from misstep.scanning.ingest.shards import (
    MARKER,
    File,
    Receipt,
    Shard,
    Stretch,
    WorkerTask,
    file_system,
    own_code,
    storage_explained,
)
from misstep.scanning.ingest.sources import sources_of
from misstep.scanning.ingest.writer import ScanWriter
from misstep.scanning.readings import Notes

_TASK_BYTES = 8 * BLOCK_BYTES
_FILES_PER_TASK = 500
_TASKS_AHEAD = 3
_SECONDS_TO_CONNECT = 15
_SECONDS_WITH_NO_WORKER = 60
_KEPT = "What was stored is kept."
_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd")


def read_on_cluster(
    paths: Sequence[str], address: str, shards: str, writer: ScanWriter, packing: Packing, store: Path | None
) -> None:
    options = packing.options
    packing = packing._replace(options=replace(options, outcomes=options.outcomes and _absolute(options.outcomes)))
    with ExitStack() as running:
        client = running.enter_context(_connected(address))
        # Before the shards' folder is made, since it may lie among them.
        files = list({file.name: file for path in paths for file in _files(path, store, writer.problems)}.values())
        folder = running.enter_context(_shard_folder(shards))
        writer.files.update(file.name for file in files)
        task, merge = WorkerTask(packing, folder, own_code()), _Merge(writer, folder)
        merge.refused = in_company([file.name for file in files]) if options.are_per_run else {f.name for f in files}
        for receipt in _in_order(client, task.read_apart, _tasks(files, merge.refused)):
            merge.take(receipt)
        if rest := [file for file in files if file.name in merge.refused]:
            merge.take(next(_in_order(client, task.read_together, [rest])))


class _Merge:
    def __init__(self, writer: ScanWriter, folder: str) -> None:
        self._writer, self._system = writer, file_system(folder)[0]
        self.refused: set[str] = set()

    def take(self, receipt: Receipt) -> None:
        for path in receipt.shards:
            with storage_explained(f"cannot take the shard {path}", _KEPT):
                shard = msgspec.msgpack.decode(self._system.cat_file(path), type=Shard)
                self._system.rm_file(path)
            if self._writer.is_open or any(packed and packed.runs for _, packed in shard):
                with self._writer.held.writing():
                    self._take(shard)
            else:
                self.refused.update(name for name, _ in shard)
        self._writer.note(None, receipt.notes)

    def _take(self, shard: Shard) -> None:
        for name, packed in shard:
            if packed is None or name in self.refused:
                self.refused.add(name)
                self._writer.start_again(name)
            elif name:
                self._writer.take_part(name, packed, "", None)
            else:
                self._writer.take(packed, None, notes := Notes())
                self._writer.note(None, notes)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--dask", "dask") from None
    connect: Any = Client
    try:
        client = connect(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MisstepError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client


@contextmanager
def _shard_folder(within: str) -> Iterator[str]:
    folder = f"{(within if '://' in within else _absolute(within)).rstrip('/')}/shards-{uuid4().hex[:12]}"
    system, path = file_system(folder)
    with storage_explained(f"cannot write shards under {within}", "Name another place with --shards."):
        system.makedirs(path, exist_ok=True)
        system.pipe_file(f"{path}/{MARKER}", b"")
    try:
        yield folder
    finally:
        with suppress(OSError):
            system.rm(path, recursive=True)


def _files(given: str, store: Path | None, problems: list[Problem]) -> Iterator[File]:
    if given == "-":
        raise InputError("a cluster's workers cannot read standard input. Save it where they can.")
    if "://" not in given:
        for source in sources_of([_absolute(given)], store):
            if source.size is None:
                problems.append(Problem(source.name, None, "no such file, or no folder with files in it"))
            else:
                yield File(source.name, source.path, source.path, source.size)
        return
    system, root = file_system(given)
    with storage_explained(f"cannot list {given}"):
        found = system.find(root, detail=True)
    problems += [Problem(system.unstrip_protocol(root), None, "there is no file there")] * (not found)
    for path in sorted(found, key=lambda path: path.split("/")):
        if "/." not in path.removeprefix(root):
            yield File(system.unstrip_protocol(path), given, path, found[path]["size"])


def _tasks(files: Iterable[File], refused: set[str]) -> Iterator[list[Stretch]]:
    task, size = list[Stretch](), 0
    for file in files:
        is_cut = file.size > _TASK_BYTES and not file.name.lower().endswith(_COMPRESSED)
        for start in range(0, file.size, _TASK_BYTES) if is_cut else [0]:
            if file.name in refused:
                break
            task.append(Stretch(file, start, start + _TASK_BYTES if is_cut else None))
            if (size := size + file.size) >= _TASK_BYTES or len(task) >= _FILES_PER_TASK:
                yield task
                task, size = [], 0
    if task:
        yield task


def _in_order(client: Any, job: Any, tasks: Iterable[Any]) -> Iterator[Receipt]:
    under_way: deque[Any] = deque()
    try:
        for task in tasks:
            # As one object, or Dask would look through it for tasks of its own.
            under_way.append(client.submit(partial(job, task), key=f"misstep-{uuid4().hex}"))
            if len(under_way) > _TASKS_AHEAD * max(sum(client.nthreads().values()), 1):
                yield _result(client, under_way.popleft())
        while under_way:
            yield _result(client, under_way.popleft())
    except MisstepError:
        raise
    # Dask has no one class for a lost scheduler, and raises here whatever a worker met.
    except Exception as error:
        raise MisstepError(f"the cluster failed ({type(error).__name__}: {error}). {_KEPT}") from error


def _result(client: Any, future: Any) -> Receipt:
    from distributed import KilledWorker

    worked_at = time.monotonic()
    try:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=2)
            if not future.done() and client.nthreads():
                worked_at = time.monotonic()
            elif time.monotonic() > worked_at + _SECONDS_WITH_NO_WORKER:
                raise MisstepError(f"the cluster has had no worker for {_SECONDS_WITH_NO_WORKER} seconds. {_KEPT}")
        receipt: Receipt = future.result()
    except KilledWorker:
        raise MisstepError(
            f"several workers died on one part of the input, perhaps for lack of memory. {_KEPT}"
        ) from None
    except CancelledError:
        raise MisstepError(f"the cluster dropped the work, as it does when its scheduler stops. {_KEPT}") from None
    return receipt


def _absolute(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100
