"""The counts and lists that a survey is made from. None reads an assessment."""

from collections import Counter, defaultdict
from typing import Any

from misstep.core.finding import Waste
from misstep.core.scope import Scope
from misstep.modes.mode import RunCounts
from misstep.modes.summary import Member, Tally
from misstep.modes.tables.scoping import HAS_A_CAUSE, Scoping
from misstep.modes.tables.summaries import MOST_SUSPECT_FIRST

_RUNS = "traces JOIN summaries ON summaries.trace = key"
_BEST_FIRST = "ORDER BY outcome IS NOT 'pass', risk, conversation, id"
_CLEAN = f"outcome IS NOT 'fail' AND step IS NULL AND coalesce(verdict, 'pass') = 'pass' AND NOT {HAS_A_CAUSE}"


class CountStore:
    def __init__(self, scoping: Scoping) -> None:
        self._rows = scoping.rows

    def counts(self, scope: Scope) -> RunCounts:
        counted = "count(*), total(synthetic), count(outcome), total(outcome = 'fail')"
        return RunCounts(*map(int, self._rows(f"SELECT {counted} FROM {_RUNS} WHERE {{}}", scope).fetchone()))

    def tallies(self, scope: Scope, slug: str | None = None) -> dict[str, dict[str, Counter[Tally]]]:
        """By slug and by agent, for every cause or for one."""
        columns = f"slug, agent_id, {', '.join(Tally._fields)}"
        query = f"SELECT {columns}, count(*) FROM members JOIN traces ON trace = key WHERE {_of(slug)} AND {{}}"
        found: dict[str, dict[str, Counter[Tally]]] = defaultdict(lambda: defaultdict(Counter))
        for cause, agent, *tally, runs in self._rows(f"{query} GROUP BY {columns}", scope, slug=slug):
            found[cause][agent][Tally(*tally)] = runs
        return dict(found)

    def wastes(self, scope: Scope, slug: str | None = None) -> dict[tuple[str, str], Waste]:
        """By slug and agent."""
        columns = "slug, agent_id, sum(tokens), sum(usd), sum(seconds)"
        query = f"SELECT {columns} FROM members JOIN traces ON trace = key WHERE {_of(slug)} AND {{}} GROUP BY 1, 2"
        return {(cause, agent): Waste(*spent) for cause, agent, *spent in self._rows(query, scope, slug=slug)}

    def costed(self, scope: Scope, slug: str | None = None) -> dict[tuple[str, str], int]:
        """By slug and agent, how many runs have usage or times."""
        rows = f"members JOIN traces ON trace = key WHERE {_of(slug)} AND coalesce(tokens, seconds) NOT NULL AND {{}}"
        found = self._rows(f"SELECT slug, agent_id, count(*) FROM {rows} GROUP BY 1, 2", scope, slug=slug)
        return {(cause, agent): runs for cause, agent, runs in found}

    def members(self, scope: Scope, slug: str) -> list[Member]:
        """Most suspect first."""
        columns = ", ".join(f"members.{name}" if name == "impact" else name for name in Member._fields)
        query = f"SELECT {columns} FROM {_RUNS} JOIN members ON members.trace = key WHERE slug = :slug AND {{}}"
        rows = self._rows(f"{query} {MOST_SUSPECT_FIRST}", scope, slug=slug)
        # Most values repeat from run to run, and copies of them would double the memory of a large survey.
        shared: dict[object, Any] = {}
        return [Member._make(map(shared.setdefault, row, row)) for row in rows]

    def repeats(self, scope: Scope, slug: str | None) -> Counter[tuple[str, str | None, str | None]]:
        """The runs of each task that shows the cause, or any, by agent and model."""
        group = "siblings, agent, model"
        query = f"SELECT {group}, count(*) FROM {_RUNS} WHERE siblings IN ({_tasks(slug)}) AND {{}} GROUP BY {group}"
        rows = self._rows(query, scope, slug=slug)
        return Counter({(task, agent, model): runs for task, agent, model, runs in rows})

    def clean_siblings(self, scope: Scope, slug: str | None) -> dict[str, int]:
        """For each task that shows the cause, or any, the key of its least suspect run in no mode."""
        query = (
            f"SELECT siblings, key FROM (SELECT siblings, key, row_number() OVER (PARTITION BY siblings {_BEST_FIRST}) "
            f"AS place FROM {_RUNS} WHERE siblings IN ({_tasks(slug)}) AND {_CLEAN} AND {{}}) WHERE place = 1"
        )
        return dict(self._rows(query, scope, slug=slug))

    def clean(self, scope: Scope, agent: str, most: int) -> list[int]:
        """The keys of an agent's least suspect runs in no mode."""
        own = "coalesce((SELECT groups.agent FROM groups WHERE groups.trace = key), '') = :own"
        # One outcome at a time, so that the index on the risk can end each query early.
        wanted = f"outcome IS :outcome AND {_CLEAN} AND {own} AND {{}}"
        query = f"SELECT key FROM {_RUNS} WHERE {wanted} ORDER BY risk, conversation, id LIMIT :most"
        keys: list[int] = []
        for outcome in ("pass", None):
            keys += (key for (key,) in self._rows(query, scope, own=agent, outcome=outcome, most=most - len(keys)))
        return keys

    def troubled(self, scope: Scope, most: int) -> list[int]:
        """The keys of the runs that failed or have a diagnosis. Chosen by digest, so at random but repeatably."""
        wanted = f"(outcome = 'fail' OR step NOT NULL OR {HAS_A_CAUSE})"
        query = f"SELECT key FROM {_RUNS} WHERE {wanted} AND {{}} ORDER BY conversation, id LIMIT :most"
        return [key for (key,) in self._rows(query, scope, most=most)]

    def gaps(self, scope: Scope) -> list[tuple[int, int]]:
        """For each set of gaps, the key of a run that has it, and how many do."""
        return self._rows(f"SELECT min(key), count(*) FROM {_RUNS} WHERE gaps AND {{}} GROUP BY gaps", scope).fetchall()


def _of(slug: str | None) -> str:
    return "1" if slug is None else "slug = :slug"


def _tasks(slug: str | None) -> str:
    members = "members JOIN traces ON members.trace = key JOIN summaries ON summaries.trace = key"
    return f"SELECT siblings FROM {members} WHERE {_of(slug)} AND {{}}"
