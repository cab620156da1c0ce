"""Exact counts of a scope, for one with too many runs to read them all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from sys import intern
from typing import Any

from misstep.core.scope import Scope
from misstep.modes.counted import Counted
from misstep.modes.mode import RunCounts
from misstep.modes.tables.scoping import Scoping
from misstep.store import as_array

_RUNS = "traces JOIN summaries ON summaries.trace = key"
_MOST_SUSPECT_FIRST = "ORDER BY risk DESC, conversation, id"


class CensusStore:
    def __init__(self, scoping: Scoping) -> None:
        self._rows = scoping.rows

    def counts(self, scope: Scope) -> RunCounts:
        counted = "count(*), total(synthetic), count(outcome), total(outcome = 'fail')"
        return RunCounts(*map(int, self._rows(f"SELECT {counted} FROM {_RUNS} WHERE {{}}", scope).fetchone()))

    def count(self, scope: Scope, *flags: str) -> int:
        query = f"SELECT count(*) FROM {_RUNS} WHERE ({' OR '.join(flags) or '1'}) AND {{}}"
        return int(self._rows(query, scope).fetchone()[0])

    def ranked(self, scope: Scope, *flags: str) -> Iterator[tuple[int, str]]:
        """The key and id of each run, or of each that is `unexplained` or a `grader_miss`."""
        wanted = " OR ".join(flags) or "1"
        return self._rows(f"SELECT key, id FROM {_RUNS} WHERE ({wanted}) AND {{}} {_MOST_SUSPECT_FIRST}", scope)

    def members(self, scope: Scope) -> dict[str, list[Counted]]:
        query = (
            f"SELECT slug, {', '.join(Counted._fields)} FROM members CROSS JOIN {_RUNS} "
            f"WHERE members.trace = key AND {{}} {_MOST_SUSPECT_FIRST}"
        )
        found, names = defaultdict(list), dict[Any, Any]()
        for slug, key, name, agent, *shared in self._rows(query, scope):
            found[slug].append(Counted(key, name, intern(agent), *map(names.setdefault, shared, shared)))
        return dict(found)

    def repeats(self, scope: Scope) -> Counter[tuple[str, str | None, str | None]]:
        """The runs of each task that has any in a mode, by agent and model."""
        failing = "SELECT siblings FROM summaries WHERE trace IN (SELECT trace FROM members)"
        group = "siblings, agent, model"
        query = f"SELECT {group}, count(*) FROM {_RUNS} WHERE siblings IN ({failing}) AND {{}} GROUP BY {group}"
        return Counter({(task, agent, model): runs for task, agent, model, runs in self._rows(query, scope)})

    def gaps(self, scope: Scope) -> list[tuple[int, int]]:
        """For each set of gaps, the key of a run that has it, and how many do."""
        return self._rows(f"SELECT min(key), count(*) FROM {_RUNS} WHERE gaps AND {{}} GROUP BY gaps", scope).fetchall()

    def doubted(self, scope: Scope) -> list[int]:
        return [
            key for (key,) in self._rows(f"SELECT key FROM {_RUNS} WHERE doubted AND {{}} {_MOST_SUSPECT_FIRST}", scope)
        ]

    def calm(self, scope: Scope, tasks: Sequence[str], most: int) -> list[int]:
        """The keys of some runs in no mode: the least suspect of each of these tasks, and of all."""
        clean = "cause IS NULL AND outcome IS NOT 'fail' AND {}"
        order = "ORDER BY outcome IS NOT 'pass', risk, conversation, id"
        own = (
            f"SELECT key FROM (SELECT key, row_number() OVER (PARTITION BY siblings {order}) AS place FROM {_RUNS} "
            f"WHERE siblings IN (SELECT value FROM json_each(:tasks)) AND {clean}) WHERE place <= 2"
        )
        of_any = f"SELECT key FROM {_RUNS} WHERE {clean} {order} LIMIT :most"
        return [
            key for (key,) in (*self._rows(own, scope, tasks=as_array(tasks)), *self._rows(of_any, scope, most=most))
        ]
