"""Work that only one process may do on a store at a time. SQLite's lock is portable, and dies with its process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path


@contextmanager
def claimed(database: sqlite3.Connection, work: str) -> Iterator[bool]:
    """Gives False if another process has it."""
    (store,) = database.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    path = Path(f"{store}-{work}")
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            yield False
            return
        yield True
    with suppress(OSError):
        path.unlink()
