"""Find, open and migrate the store."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from misstep.core.errors import StoreBusyError, StoreError
from misstep.store.migrations import MIGRATIONS

StorePath = str | os.PathLike[str] | None


Upgrade = Callable[[sqlite3.Connection], None]

DEFAULT_FOLDER = Path(".misstep")
LISTED = "(SELECT value FROM json_each(?))"
"""To follow `IN`. Its one parameter is made by `as_array`."""

_APPLICATION_ID = int.from_bytes(b"MSTP")
_SECONDS_TO_WAIT_FOR_A_WRITER = 60
_ADVICE = {
    "SQLITE_NOTADB": "it is not a misstep store. Name another file with --store.",
    "SQLITE_CORRUPT": "it is damaged. Restore it from a copy, or move it aside and scan again.",
    "SQLITE_FULL": "the disk is full. What was stored before is kept.",
    "SQLITE_IOERR": "the disk refused a read or a write. Check its space and your quota. What was stored is kept.",
    "SQLITE_BUSY": "another process is writing to it and has not let go. Try again when it is done.",
    "SQLITE_READONLY": "it is read-only.",
    "SQLITE_CANTOPEN": "it cannot be opened. Check that it is a file in a folder that you can write to.",
}
_LISTED_AT_ONCE = 10_000


def as_array(values: Sequence[object]) -> str:
    """For `LISTED`, which takes any number of values where a statement takes a few thousand."""
    # A part at a time, so that an array of a million keys never becomes a list.
    parts = (list(values[start : start + _LISTED_AT_ONCE]) for start in range(0, len(values), _LISTED_AT_ONCE))
    return f"[{','.join(msgspec.json.encode(part)[1:-1].decode() for part in parts)}]"


def store_path(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("MISSTEP_STORE") or DEFAULT_FOLDER / "store.db").expanduser()


@contextmanager
def connect(path: Path | None, *, create: bool, upgrade: Upgrade) -> Iterator[sqlite3.Connection]:
    """An up-to-date store at a path, or with None one in memory. `upgrade` is for migrations that read runs again."""
    if path and not path.exists():
        if not create:
            raise StoreError(f"there is no store at {path}. Run `misstep scan PATH` first, or name one with --store.")
        _make_folder(path.parent)
    target = _address_of(path) if path else ":memory:"
    with (
        explained(path),
        closing(
            sqlite3.connect(target, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None, uri=True)
        ) as database,
    ):
        if path and _is_read_only(path) and _version(database, path) < len(MIGRATIONS):
            # An older format that cannot be upgraded where it lies is read from a temporary copy.
            with closing(sqlite3.connect("", isolation_level=None)) as copy:
                database.backup(copy)
                _prepare(copy, path, upgrade)
                copy.execute("PRAGMA query_only = ON")
                yield copy
        else:
            _prepare(database, path, upgrade)
            yield database


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """SQLite's errors as misstep's, for work that goes on after one."""
    try:
        yield
    except sqlite3.Error as error:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        kind = StoreBusyError if code == "SQLITE_BUSY" else StoreError
        raise kind(f"cannot use the store {path}: {_ADVICE.get(code, error)}") from error


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    # Taking the write lock first means that a second writer waits, where a late upgrade would fail at once.
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def _is_read_only(path: Path) -> bool:
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def _address_of(path: Path) -> str:
    # Even a reader makes files beside the store, unless it is told that nobody is writing.
    is_at_rest = path.exists() and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return path.absolute().as_uri() + "?mode=ro&immutable=1" * is_at_rest


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder.name == DEFAULT_FOLDER.name and not (ignore := folder / ".gitignore").exists():
            ignore.write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise StoreError(f"cannot make the store's folder {folder}: {error.strerror}") from None


def _prepare(database: sqlite3.Connection, path: Path | None, upgrade: Upgrade) -> None:
    database.execute("PRAGMA foreign_keys = ON")
    # Not only when forgetting, since a run that has grown or moved would leave its earlier bytes in free pages.
    database.execute("PRAGMA secure_delete = ON")
    if _version(database, path) == len(MIGRATIONS):
        return
    # Records are a few kilobytes, and would leave much of a smaller page empty.
    database.execute("PRAGMA page_size = 16384")
    _use_write_ahead_log(database)
    with transaction(database):
        due = MIGRATIONS[_version(database, path) :]
        for statement in (statement for migration in due for statement in migration.statements):
            database.execute(statement)
        if any(migration.reads_runs_again for migration in due):
            upgrade(database)
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _use_write_ahead_log(database: sqlite3.Connection) -> None:
    # SQLite does not wait for a lock here, so two first scans at once have to take turns themselves.
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WRITER
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _version(database: sqlite3.Connection, path: Path | None) -> int:
    owner, version, tables = database.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != _APPLICATION_ID:
        raise StoreError(
            f"{path} is another program's database, and was left untouched. Name another file with --store."
        )
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer misstep, and was left untouched. Upgrade misstep to open it.")
    return int(version)
