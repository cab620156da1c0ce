"""Which modes are new, gone, worse or better in one set of runs than in another."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.finding import in_project
from misstep.core.scope import Scope
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.core.taxonomy import Severity
from misstep.core.text import first_few
from misstep.modes.describe import ModeReader
from misstep.modes.mode import Heading, Status
from misstep.modes.opening import existing_store
from misstep.modes.tables.runs import Store
from misstep.modes.versions.exposure import Exposures, Run
from misstep.stats import Shares, have_risen
from misstep.store import StorePath

Change = Literal["new", "worse", "unclear", "better", "gone"]
CHANGES: tuple[Change, ...] = ("new", "worse", "unclear", "better", "gone")

_TAGS_NAMED = 10


class Count(Struct):
    runs: int
    """In the mode."""
    of: int
    """In which it could have happened."""


class ModeShift(Struct, kw_only=True):
    """One mode in two versions."""

    slug: str
    title: str
    status: Status
    severity: Severity
    friction: bool
    before: Count
    after: Count
    change: Change
    among: str
    """Which runs `of` counts."""
    needs: int | None = None
    """For an unclear change, about how many more of those runs each version needs. 0 if a doubling would have shown."""


def compare_modes(
    old: str, new: str, *, store: StorePath = None, scope: Scope | None = None, settings: SettingsSource = None
) -> list[ModeShift]:
    """Each mode in the runs with two tags, the new and the worse ones first."""
    chosen, scope = settings_from(settings), scope or Scope()
    if scope.tag is not None:
        raise StoreError("--compare names the two tags itself, so leave --tag out.")
    if old == new:
        raise StoreError(f"both versions are {old}. Name two different tags.")
    with existing_store(store, scope, chosen) as held, held.reading():
        tags = held.summaries.runs_by("tag", replace(scope, mode=None))
        if missing := next((tag for tag in (old, new) if tag not in tags), None):
            known = f"The tags are {first_few(list(tags), _TAGS_NAMED)}." if tags else "Scan each with --tag NAME."
            raise StoreError(f"no run in this scope has the tag {missing}. {known}")
        shifts = shifts_between(held, *(replace(scope, tag=tag, mode=None) for tag in (old, new)), settings=chosen)
    return [each for each in shifts if scope.mode in (None, each.slug)]


def shifts_between(held: Store, *sides: Scope, settings: Settings, most: int | None = None) -> list[ModeShift]:
    """For two scopes, the earlier first. With `most`, only so many runs of each are read."""
    runs = [_runs_in(held, scope, most) for scope in sides]
    readers = [ModeReader(held, scope) for scope in sides]
    found = [reader.headings(with_dormant=False) for reader in readers]
    listed = (each for side in found for each in (*side.modes, *side.friction))
    headings = list({each.slug: each for each in listed}.values())
    exposures, read = Exposures(held, runs, settings), {run.key for side in runs for run in side}
    rows, later = [], _later_failures(held, [run for side in runs for run in side])
    for heading in headings:
        members = [each for reader in readers for each in reader.members(heading.slug) if each.key in read]
        project = heading.project if heading.slug.endswith(in_project("", heading.project)) else None
        exposure, hits = exposures.of(members, readers[0].kinds, project), {each.key for each in members}
        hits |= later[heading.slug]
        exposed = [[run for run in side if run.key in hits or exposure.holds(run)] for side in runs]
        before, after = ([(_task_of(run), run.key in hits) for run in side] for side in exposed)
        rows += [(heading, exposure.words, before, after)] * bool(members)
    shares = [Shares.of(before, after) for *_, before, after in rows]
    risen, fallen = have_risen(shares), have_risen([each.reversed() for each in shares])
    shifts = [
        _shift(heading, among, before, after, "worse" if rose else "better" if fell else own.runs_lacking(len(rows)))
        for (heading, among, before, after), own, rose, fell in zip(rows, shares, risen, fallen, strict=True)
    ]
    return sorted(shifts, key=lambda each: (CHANGES.index(each.change), -each.after.runs, -each.before.runs, each.slug))


def _later_failures(held: Store, runs: Sequence[Run]) -> defaultdict[str, set[int]]:
    """By mode, the runs in which it came after another failure. A new failure before it has not cured it."""
    curation, found = held.people.curation(), defaultdict[str, set[int]](set)
    for run in (each for each in runs if each.features.fault):
        for root in held.analysis.assessment(run.key).diagnoses:
            for each in root.later_failures if root.dismissed in (None, "rejected") else ():
                found[curation.destination(each.cause)].add(run.key)
    return found


def _shift(
    heading: Heading,
    among: str,
    before: Sequence[tuple[str, bool]],
    after: Sequence[tuple[str, bool]],
    found: Literal["worse", "better"] | int,
) -> ModeShift:
    """`found` is a number of runs where they are too few to tell."""
    earlier, later = (Count(sum(hit for _, hit in side), len(side)) for side in (before, after))
    change: Change = "unclear" if isinstance(found, int) else found
    if (change, earlier.runs) == ("worse", 0):
        change = "new"
    elif (change, later.runs) == ("better", 0):
        change = "gone"
    return ModeShift(
        slug=heading.slug,
        title=heading.title,
        status=heading.status,
        severity=heading.severity,
        friction=heading.friction,
        before=earlier,
        after=later,
        change=change,
        among=among,
        needs=found if isinstance(found, int) else None,
    )


def _task_of(run: Run) -> str:
    """Two versions may count as two agents, whose runs are never siblings."""
    return run.features.task or run.features.group


def _runs_in(held: Store, scope: Scope, most: int | None) -> list[Run]:
    stored = held.analysis.stored_features(held.summaries.comparable(scope, most))
    return [Run(key, each.agent or "", each.unpacked(held.packer)) for key, each in stored.items()]
