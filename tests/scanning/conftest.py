import pytest

from misstep.formats import portions
from misstep.scanning import processes
from misstep.scanning import refreshing as refresh
from misstep.scanning.ingest import local, packing, sources


@pytest.fixture
def small_parts(monkeypatch):
    """A few dozen runs are then a large input, and a file that has just been written has settled."""
    for module in (portions, local):
        monkeypatch.setattr(module, "BLOCK_BYTES", 8000)
        monkeypatch.setattr(module, "LARGEST_WHOLE_FILE", 4000)
    monkeypatch.setattr(packing, "_MESSAGES_PER_BATCH", 30)
    monkeypatch.setattr(refresh, "_BATCHES_WORTH_WORKERS", 2)
    monkeypatch.setattr("misstep.modes.tables.assessments._RUNS_PER_BATCH", 20)
    monkeypatch.setattr(sources, "_SECONDS_TO_SETTLE", -1)


@pytest.fixture
def spawned(monkeypatch):
    started, spawn = [], processes.spawn
    monkeypatch.setattr(processes, "spawn", lambda main: (started.append(spawn(main)), started[-1])[1])
    return started
