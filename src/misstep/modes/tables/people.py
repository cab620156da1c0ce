"""People's labels, skips and decisions, and proofs. Apart from skips, rows are only ever added.

They count in the order of their times, since an import may bring older ones. A new one is never dated before one that
it follows, whatever the clock says.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from misstep.core.label import PAGE, QUEUE, Label, Skip
from misstep.core.times import stamp
from misstep.modes.curation import Curation
from misstep.modes.mode import Decision, Mode
from misstep.modes.proof import Proof
from misstep.store import Tables, TraceStore

_LABELS = (
    "SELECT id, reviewer, verdict, impact, step, mode, note, graded, added_at, number, EXISTS ("
    "SELECT 1 FROM labels AS e WHERE e.trace = labels.trace AND e.reviewer = labels.reviewer "
    "AND (e.added_at, e.number) < (labels.added_at, labels.number)) "
    "FROM labels JOIN traces ON trace = key WHERE {} ORDER BY added_at, number"
)
# A pass speaks only for the steps that were read, so it lapses when the run grows.
_STANDING = (
    "number NOT IN (SELECT label FROM retractions) AND (verdict != 'pass' OR coalesce(steps_seen, steps) >= steps)"
)
_REVIEWERS = "SELECT DISTINCT reviewer FROM labels UNION ALL SELECT DISTINCT reviewer FROM skips"


class Given(NamedTuple):
    """A label, with all else that the store keeps of it."""

    label: Label
    key: int
    steps_seen: int | None
    source: str | None
    retracted_at: str | None


class PeopleTables(Tables):
    """What writes must be called within a transaction that also restates the runs."""

    def __init__(self, store: TraceStore) -> None:
        super().__init__(store)
        self._curation, self._played = Curation(), (0, 0)

    def current(self, key: int | None = None) -> list[Label]:
        """Each reviewer's latest, on one trace or on all."""
        rows = self._labels(_STANDING) if key is None else self._labels(f"trace = ? AND {_STANDING}", key)
        return list({(label.trace, label.reviewer): label for label in rows}.values())

    def history(self) -> list[Label]:
        return self._labels("1")

    def given(self) -> list[Given]:
        labels = self.history()
        query = "SELECT number, trace, steps_seen, source, at FROM labels LEFT JOIN retractions ON label = number"
        rest = {number: values for number, *values in self._database.execute(query)}
        return [Given(label, *rest[label.number]) for label in labels]

    def numbered(self, number: int) -> Label | None:
        return next(iter(self._labels("number = ?", number)), None)

    def latest_from(self, source: str) -> list[Label]:
        """Each reviewer's latest on each trace among those that came from one file, whatever was said since."""
        return list({(label.trace, label.reviewer): label for label in self._labels("source = ?", source)}.values())

    def latest_imported(self) -> list[Label]:
        """Likewise among all that were not given in the app."""
        labels = self._labels("coalesce(source, '') NOT IN (?, ?)", QUEUE, PAGE)
        return list({(label.trace, label.reviewer): label for label in labels}.values())

    def last_by(self, reviewer: str) -> Label | None:
        """The last that they gave in the app and have not taken back."""
        own = "SELECT number FROM labels JOIN traces ON trace = key WHERE reviewer = ? AND source IN (?, ?)"
        latest = f"{own} AND {_STANDING} ORDER BY added_at DESC, number DESC LIMIT 1"
        return next(iter(self._labels(f"number = ({latest})", reviewer, QUEUE, PAGE)), None)

    def traces_by_source(self) -> dict[str | None, set[str]]:
        found = defaultdict(set)
        for source, name in self._database.execute("SELECT source, id FROM labels JOIN traces ON trace = key"):
            found[source].add(name)
        return dict(found)

    def spelling_of(self, reviewer: str) -> str:
        """Al and al are one person."""
        known = (name for (name,) in self._database.execute(_REVIEWERS))
        return next((name for name in known if name.casefold() == reviewer.casefold()), reviewer)

    def changes(self) -> int:
        """Grows with every label and retraction."""
        query = "SELECT (SELECT coalesce(max(number), 0) FROM labels) + (SELECT count(*) FROM retractions)"
        return int(self._database.execute(query).fetchone()[0])

    def add_label(self, label: Label, source: str) -> tuple[int, Label]:
        """Gives its trace's key, and the label as it is stored."""
        ((key, number),) = self._database.execute(
            "INSERT INTO labels SELECT NULL, key, :reviewer, :verdict, :impact, :step, :mode, :note, "
            "max(:now, coalesce((SELECT max(added_at) FROM labels WHERE trace = key AND reviewer = :reviewer), '')), "
            "outcome, :source, steps FROM traces JOIN summaries ON trace = key WHERE id = :trace "
            "RETURNING trace, number",
            msgspec.structs.asdict(label) | {"now": _now(), "source": source},
        ).fetchall()
        return key, self._labels("number = ?", number)[0]

    def restore_label(self, given: Given) -> Label:
        """With its own time, and without its retraction. Gives it with its number."""
        number = self._database.execute(
            "INSERT INTO labels VALUES "
            "(NULL, :key, :reviewer, :verdict, :impact, :step, :mode, :note, :at, :graded, :source, :steps_seen)",
            msgspec.structs.asdict(given.label) | given._asdict(),
        ).lastrowid
        return replace(given.label, number=number or 0)

    def retract(self, label: Label, at: str | None = None) -> int:
        """Gives its trace's key."""
        self._database.execute("INSERT OR IGNORE INTO retractions VALUES (?, ?)", (label.number, at or _now()))
        return int(self._database.execute("SELECT trace FROM labels WHERE number = ?", (label.number,)).fetchone()[0])

    def skips(self) -> list[Skip]:
        """Those that the reviewer has not since made good with a label."""
        own = "labels.trace = skips.trace AND labels.reviewer = skips.reviewer"
        query = (
            "SELECT id, reviewer, note, at FROM skips JOIN traces ON trace = key "
            f"WHERE NOT EXISTS (SELECT 1 FROM labels WHERE {own} AND {_STANDING}) ORDER BY at"
        )
        return [Skip(*row) for row in self._database.execute(query)]

    def add_skip(self, trace: str, reviewer: str, note: str | None) -> None:
        change = "INSERT OR REPLACE INTO skips SELECT key, ?, ?, ? FROM traces WHERE id = ?"
        self._database.execute(change, (reviewer, note, _now(), trace))

    def curation(self) -> Curation:
        latest = self._database.execute("SELECT (SELECT count(*) FROM decisions), count(*) FROM proofs").fetchone()
        if latest != self._played:
            decided = self.decided()
            decisions = [decision for decision, _ in decided]
            seen = {mode.slug: mode for _, modes in decided for mode in modes}
            proofs = self.proofs()
            self._curation, self._played = Curation(decisions, seen, proofs), (len(decisions), len(proofs))
        return self._curation

    def slugs_used(self) -> set[str]:
        """The modes that people have decided on, or put a run in."""
        named = self._database.execute("SELECT DISTINCT mode FROM labels WHERE mode NOT NULL")
        return self.curation().slugs | {slug for (slug,) in named}

    def decided(self) -> list[tuple[Decision, list[Mode]]]:
        """Each decision, with its modes as they then stood."""
        rows = self._database.execute("SELECT number, body, modes FROM decisions ORDER BY number")
        found = (
            (replace(self._packer.unpack(body, Decision), number=number), self._packer.unpack(modes, list[Mode]))
            for number, body, modes in rows
        )
        return sorted(found, key=lambda each: each[0].at)

    def add_decision(self, decision: Decision, modes: Sequence[Mode] = ()) -> Decision:
        at = max([_now(), *(each.at for each in self.curation().decisions[-1:])])
        return self.restore_decision(replace(decision, at=at), modes)

    def restore_decision(self, decision: Decision, modes: Sequence[Mode]) -> Decision:
        """With its own time."""
        row = (self._packer.pack(decision), self._packer.pack(modes))
        number = self._database.execute("INSERT INTO decisions VALUES (NULL, ?, ?)", row).lastrowid
        return replace(decision, number=number or 0)

    def proofs(self) -> list[Proof]:
        rows = self._database.execute("SELECT body FROM proofs ORDER BY number")
        return [self._packer.unpack(body, Proof) for (body,) in rows]

    def add_proof(self, proof: Proof) -> None:
        self._database.execute("INSERT INTO proofs VALUES (NULL, ?)", (self._packer.pack(proof),))

    def restore_skip(self, key: int, reviewer: str, note: str | None, at: str) -> bool:
        change = "INSERT OR IGNORE INTO skips VALUES (?, ?, ?, ?)"
        return bool(self._database.execute(change, (key, reviewer, note, at)).rowcount)

    def is_of_the_test(self, slug: str, *, but_for: int) -> bool | None:
        """Whether a mode's runs are faults of the test, going by any but one. None if it has no other."""
        query = "SELECT test_fault FROM members WHERE slug = ? AND trace != ? LIMIT 1"
        return next((bool(value) for (value,) in self._database.execute(query, (slug, but_for))), None)

    def splits_of(self, key: int) -> set[int]:
        """The splits whose rule holds of a trace."""
        return {n for (n,) in self._database.execute("SELECT decision FROM splits WHERE trace = ? AND holds", (key,))}

    def tried(self, split: int) -> dict[int, bool]:
        """Whether a split's rule holds, by the key of each trace that it has been tried on."""
        return dict(self._database.execute("SELECT trace, holds FROM splits WHERE decision = ? ORDER BY 1", (split,)))

    def untried(self, split: int, slug: str) -> list[int]:
        """The runs of a mode that a split's rule has not been tried on."""
        tried = "SELECT 1 FROM splits WHERE decision = ? AND splits.trace = members.trace"
        query = f"SELECT trace FROM members WHERE slug = ? AND NOT EXISTS ({tried})"
        return [key for (key,) in self._database.execute(query, (slug, split))]

    def note_split(self, split: int, answers: Iterable[tuple[int, bool]]) -> None:
        rows = [(key, split, holds) for key, holds in answers]
        self._database.executemany("INSERT OR REPLACE INTO splits VALUES (?, ?, ?)", rows)

    def _labels(self, condition: str, *values: object) -> list[Label]:
        rows = self._database.execute(_LABELS.format(condition), values)
        labels = (Label(**dict(zip(Label.__struct_fields__, row, strict=True))) for row in rows)
        return [replace(label, revises=bool(label.revises)) for label in labels]


def _now() -> str:
    return stamp(datetime.now(UTC))
