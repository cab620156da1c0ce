"""One SQLite file that holds a project's traces. All SQL is here."""

from misstep.store.cases import FrozenCase
from misstep.store.database import DEFAULT_FOLDER, connect, explained, store_path
from misstep.store.traces import TraceStore
from misstep.store.writing import Change, Terms

__all__ = ["DEFAULT_FOLDER", "Change", "FrozenCase", "Terms", "TraceStore", "connect", "explained", "store_path"]
