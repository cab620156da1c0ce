"""A scope as SQL."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

import msgspec

from misstep.core.jsontext import storable
from misstep.core.scope import Scope
from misstep.core.times import stamp

TIME = "coalesce(started_at, scanned_at)"

_CONDITIONS = {
    "agent": "agent = :agent",
    "tag": "key IN (SELECT trace FROM tags WHERE tag = :tag)",
    "mode": "key IN (SELECT trace FROM members WHERE slug = :mode)",
    "where": "key IN (SELECT value FROM json_each(:where))",
    "since": f"{TIME} >= :since",
    "until": f"{TIME} < :until",
}


class Scoping:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._satisfying: dict[str, str] = {}

    def resolve(self, where: str, keys: Sequence[int]) -> None:
        """Say which traces satisfy an expression, before a scope that holds it is used."""
        self._satisfying[where] = as_array(keys)

    def rows(self, query: str, scope: Scope, **more: object) -> sqlite3.Cursor:
        """`query` reads from `traces`, and has `{}` where the scope's conditions go."""
        given = {name: value for name in _CONDITIONS if (value := getattr(scope, name)) is not None}
        values = {
            name: stamp(value) if isinstance(value, datetime) else storable(value)
            for name, value in (given | more).items()
        }
        if scope.where is not None:
            values["where"] = self._satisfying[scope.where]
        return self._database.execute(query.format(" AND ".join(_CONDITIONS[name] for name in given) or "1"), values)


def as_array(values: Sequence[object]) -> str:
    """For `json_each`, which takes any number of values where a statement takes a few thousand."""
    return msgspec.json.encode(values).decode()
