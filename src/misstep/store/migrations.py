"""The store's schema, as ordered steps. A released step is never edited: add another."""

from typing import NamedTuple


class Migration(NamedTuple):
    name: str
    statements: tuple[str, ...]


MIGRATIONS = [
    Migration(
        "traces and their assessments",
        (
            """
            CREATE TABLE traces (
                key INTEGER PRIMARY KEY,
                id TEXT NOT NULL UNIQUE,
                source_id TEXT NOT NULL,
                place TEXT,                  -- file and record, for a run whose source gave no id
                conversation TEXT NOT NULL,  -- digest of the messages
                content TEXT NOT NULL,       -- digest of the whole record
                steps INTEGER NOT NULL,
                task TEXT,
                agent TEXT,
                model TEXT,
                started_at TEXT,
                scanned_at TEXT NOT NULL,
                file TEXT NOT NULL,
                format TEXT NOT NULL
            )
            """,
            "CREATE INDEX traces_by_source_id ON traces (source_id)",
            "CREATE INDEX traces_by_conversation ON traces (conversation, source_id)",
            "CREATE INDEX traces_by_place ON traces (place) WHERE place IS NOT NULL",
            "CREATE TABLE bodies (trace INTEGER PRIMARY KEY REFERENCES traces ON DELETE CASCADE, body BLOB NOT NULL)",
            """
            CREATE TABLE assessments (
                trace INTEGER PRIMARY KEY REFERENCES traces ON DELETE CASCADE,
                checked_with TEXT NOT NULL,  -- digest of the checks and the settings
                body BLOB NOT NULL
            )
            """,
            """
            CREATE TABLE causes (
                trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE,
                slug TEXT NOT NULL,
                critical INTEGER NOT NULL,
                PRIMARY KEY (trace, slug)
            ) WITHOUT ROWID
            """,
            "CREATE INDEX causes_by_slug ON causes (slug)",
            """
            CREATE TABLE tags (
                trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE,
                tag TEXT NOT NULL,
                PRIMARY KEY (trace, tag)
            ) WITHOUT ROWID
            """,
            "CREATE TABLE problems (file TEXT NOT NULL, line INTEGER, message TEXT NOT NULL)",
        ),
    ),
    Migration(
        "examinations and rules",
        (
            """
            CREATE TABLE examinations (
                trace INTEGER PRIMARY KEY REFERENCES traces ON DELETE CASCADE,
                task TEXT NOT NULL,  -- the key that siblings share
                graded INTEGER NOT NULL,
                body BLOB NOT NULL
            )
            """,
            "CREATE INDEX examinations_by_task ON examinations (task, graded)",
            "CREATE TABLE revisions (examined INTEGER NOT NULL, concluded INTEGER NOT NULL)",
            "INSERT INTO revisions SELECT count(*), 0 FROM traces",
            """
            CREATE TABLE rules (name TEXT PRIMARY KEY, author TEXT NOT NULL, status TEXT NOT NULL, body BLOB NOT NULL)
            """,
            "CREATE TABLE kinds (name TEXT PRIMARY KEY, body BLOB NOT NULL)",
        ),
    ),
]
