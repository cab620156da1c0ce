"""What holds of nearly every record of one shape, and the writes that leave a record of which it does not."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, permutations
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.world.observations import Change, Fields
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit
from misstep.core.trace import digest
from misstep.facts.values.extraction import spelled

_FEWEST_RECORDS = 12
_RECORDS_READ = 150
_FEWEST_VALUES = 4
_NEARLY_ALL = 0.95
# Where only the agent's own writes show a relation, its faults are among them.
_MOST_WRITES = 0.85

BROKEN_RECORD = Kind(
    name="broken_invariant",
    pattern="weak_arguments",
    weight=0.75,
    slug="{tool}-leaves-an-inconsistent-record",
    title="Calls {tool} with values that leave a record in which {detail}",
    definition="Something that holds of nearly all of this agent's records does not hold of the one that {tool} left.",
    fix="Have {tool} refuse a call after which {detail}, and state that condition in its description.",
    test="Run these tasks again, and assert that {tool} leaves no record in which {detail}.",
)

Sort = Literal["equals", "starts", "among", "chains", "sums", "kept"]


class Relation(NamedTuple):
    """Between a `field` of a record and another, or a `column` of one of its tables."""

    sort: Sort
    field: str
    table: str = ""
    column: str = ""

    def values(self, record: Fields, before: Fields) -> list[tuple[Any, Any]]:
        """The pairs that are equal where it holds. There are none where the record has nothing to show it."""
        own = record.get(self.field)
        if self.sort in ("equals", "kept"):
            other = record.get(self.column) if self.sort == "equals" else before.get(self.field)
            return [] if own is None or other is None else [(own, other)]
        rows = record.get(self.table)
        if not isinstance(rows, list) or None in (column := [row.get(self.column) for row in rows]):
            return []
        if self.sort == "chains":
            return [(one[self.field], other[self.column]) for one, other in pairwise(rows) if self.field in one]
        if own is None or (self.sort == "sums" and not all(map(_is_a_number, [own, *column]))):
            return []
        if self.sort == "sums":
            return [(round(own, 2), round(math.fsum(column), 2))]
        return [(own, column[0] if self.sort == "starts" else own if own in column else ", ".join(map(str, column)))]

    def broken(self) -> str:
        return _BROKEN[self.sort].format(**self._asdict())


_BROKEN = {
    "equals": "the {field} differs from the {column}",
    "starts": "the {field} is not the {column} of the first of its {table}",
    "among": "the {field} is not the {column} of any of its {table}",
    "chains": "the {field} of one of its {table} is not the {column} of the next",
    "sums": "the {field} is not the sum of the {column} of its {table}",
    "kept": "the {field} has changed",
}


class Invariant(NamedTuple):
    relation: Relation
    held: int
    records: int


class Invariants(Struct):
    by_shape: dict[str, list[Invariant]]
    by_tool: dict[str, list[Invariant]]
    """The fields that each write leaves alone."""
    of_arguments: dict[str, list[Invariant]]
    """By tool."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Invariants":
        changes = [change for run in runs for change in run.world.changes]
        written = _by_shape(change.after for change in changes)
        read = _by_shape([*(each for run in runs for each in run.world.records), *(each.before for each in changes)])
        by_shape = {}
        for shape, records in written.items():
            # Records that the agent has not touched are the better teachers.
            is_untouched = len(read.get(shape, ())) >= _FEWEST_RECORDS
            taught = [(record, dict[str, Any]()) for record in (read[shape] if is_untouched else records)]
            candidates = {each for record, _ in taught[:_FEWEST_RECORDS] for each in _candidates(record)}
            by_shape[shape] = _holding(candidates, taught, _NEARLY_ALL if is_untouched else _MOST_WRITES)
        return cls(
            {shape: found for shape, found in by_shape.items() if found}, _kept_fields(changes), _of_arguments(changes)
        )

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        for change in run.world.changes:
            for invariant in (*self.by_shape.get(_shape(change.after), ()), *self.by_tool.get(change.tool, ())):
                relation = invariant.relation
                if relation.sort == "kept" and relation.field in change.given:
                    continue
                # A record that was already so is not this write's doing.
                if (pair := _unequal(relation, change.after, change.before)) and not _unequal(relation, change.before):
                    yield _breach(change, invariant, pair)
                    break
            else:
                of_arguments = self.of_arguments.get(change.tool, ())
                broken = ((each, _unequal(each.relation, change.arguments)) for each in of_arguments)
                yield from [_breach(change, each, pair) for each, pair in broken if pair][:1]


def _breach(change: Change, invariant: Invariant, pair: tuple[Any, Any]) -> RankedHit:
    one, other = (spelled(each) if isinstance(each, float) else each for each in pair)
    relation, held, records = invariant
    words = f"After this call {relation.broken()}: {one} against {other}. "
    words += f"They agree in {held} of {records} records."
    hit = Hit(change.step, "", words, tool=change.tool, detail=relation.broken())
    return RankedHit(BROKEN_RECORD, f"check:{BROKEN_RECORD.name}", hit)


def _unequal(relation: Relation, record: Fields, before: Fields | None = None) -> tuple[Any, Any] | None:
    return next((pair for pair in relation.values(record, before or {}) if pair[0] != pair[1]), None)


def _shape(record: Fields) -> str:
    return " ".join(sorted(key for key, value in record.items() if not isinstance(value, list)))


def _by_shape(records: Iterable[Fields]) -> dict[str, list[Fields]]:
    """Each distinct record once, in an order that does not depend on the runs'."""
    shapes: dict[str, dict[str, Fields]] = defaultdict(dict)
    for record in filter(None, records):
        shapes[_shape(record)][digest(record)] = record
    return {shape: [own[key] for key in sorted(own)[:_RECORDS_READ]] for shape, own in shapes.items()}


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _candidates(record: Fields) -> Iterator[Relation]:
    """Those that hold of this record."""
    fields = [key for key, value in record.items() if not isinstance(value, list)]
    proposed = [Relation("equals", one, column=other) for one, other in permutations(fields, 2) if one < other]
    for table, rows in ((key, value) for key, value in record.items() if isinstance(value, list)):
        proposed += (Relation("chains", one, table, other) for one, other in permutations(rows[0], 2))
        sorts: tuple[Sort, ...] = ("starts", "among", "sums")
        proposed += (Relation(sort, field, table, column) for sort in sorts for field in fields for column in rows[0])
    return (each for each in proposed if each.values(record, {}) and not _unequal(each, record))


def _holding(candidates: Iterable[Relation], records: Sequence[tuple[Fields, Fields]], share: float) -> list[Invariant]:
    found = []
    for relation in sorted(candidates, key=lambda each: (list(_BROKEN).index(each.sort), each)):
        shown = [(record, pairs) for record, before in records if (pairs := relation.values(record, before))]
        held = [(record, pairs) for record, pairs in shown if all(one == other for one, other in pairs)]
        # A table of one row starts with, holds and adds up to whatever is in it.
        telling = [pairs for record, pairs in held if not relation.table or len(record[relation.table]) > 1]
        is_varied = len({str(pairs[0][0]) for pairs in telling}) >= _FEWEST_VALUES
        if is_varied and len(held) >= max(_FEWEST_RECORDS, share * len(shown)):
            found.append(Invariant(relation, len(held), len(shown)))
    return found


def _of_arguments(changes: Sequence[Change]) -> dict[str, list[Invariant]]:
    """Only sums and chains, since two arguments are often equal by no rule."""
    by_tool: dict[str, dict[str, Fields]] = defaultdict(dict)
    for change in (each for each in changes if any(isinstance(value, list) for value in each.arguments.values())):
        by_tool[change.tool][digest(change.arguments)] = change.arguments
    found = {}
    for tool, own in sorted(by_tool.items()):
        taught = [(own[key], dict[str, Any]()) for key in sorted(own)[:_RECORDS_READ]]
        candidates = {each for record, _ in taught[:_FEWEST_RECORDS] for each in _candidates(record)}
        if held := _holding((each for each in candidates if each.sort in ("sums", "chains")), taught, _MOST_WRITES):
            found[tool] = held
    return found


def _kept_fields(changes: Sequence[Change]) -> dict[str, list[Invariant]]:
    by_tool: dict[str, dict[str, tuple[Fields, Fields]]] = defaultdict(dict)
    for change in (each for each in changes if each.before and each.after):
        by_tool[change.tool][digest(change.after, change.before)] = change.after, change.before
    found = {}
    for tool, own in by_tool.items():
        pairs = [own[key] for key in sorted(own)[:_RECORDS_READ]]
        fields = Counter(key for after, _ in pairs for key, value in after.items() if not isinstance(value, list))
        if kept := _holding((Relation("kept", key) for key in fields), pairs, _MOST_WRITES):
            found[tool] = kept
    return found
