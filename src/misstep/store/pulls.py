import sqlite3


class PullStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
