"""The survey of a scope. Of a large one every number is still exact, and only some runs are read for the words."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from misstep.core.finding import Assessment, Gap, Support
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.modes.catalogue import Catalogue
from misstep.modes.counted import Census
from misstep.modes.grouping import doubtful_items, gap_counts, survey_of, with_modes
from misstep.modes.mode import Mode, Survey
from misstep.modes.tables.runs import Store
from misstep.modes.trends import add_trends

_MOST_READ_WHOLE = 5000
_READ_OF_A_MODE = 60
_READ_OF_THE_CALM = 400


def survey_scope(held: Store, scope: Scope, settings: Settings, *, with_traces: bool) -> Survey:
    recurring, counts = held.recurring_causes(), held.census.counts(scope)
    about = (recurring, Catalogue(held.rules.kinds()), held.people.curation())
    if counts.runs <= _MOST_READ_WHOLE:
        found = survey_of(held.assessments(scope), *about)
        found.traces = found.traces * with_traces
    else:
        members = {
            slug: [run for run in own if recurring.holds(slug, run.agent_id)] or own
            for slug, own in held.census.members(scope).items()
        }
        census = Census(counts.runs, held.summaries.tallies(scope), members, held.census.repeats(scope))
        found = replace(
            survey_of(_some_runs(held, scope, census), *about, census),
            counts=counts,
            unexplained=[name for _, name in held.census.ranked(scope, "unexplained")],
            grader_misses=[name for _, name in held.census.ranked(scope, "grader_miss")],
            gaps=gap_counts(_gaps(held, scope)),
            doubtful_items=doubtful_items(map(held.analysis.assessment, held.census.doubted(scope))),
            traces=list(ranked_runs(held, scope, settings)) if with_traces else [],
        )
    add_trends(found.every_mode, held, scope)
    for mode in found.every_mode:
        mode.support = support_of(mode, held, scope)
    return found


def support_of(mode: Mode, held: Store, scope: Scope) -> Support | None:
    """A mined rule was measured on the runs that taught it, which may not be those that are being shown."""
    if not (mode.support and any(mode.graded.values())):
        return None
    found = held.summaries.support(mode.kind, replace(scope, mode=None))
    return replace(
        found, p=mode.support.p if (found.hits, found.graded) == (mode.support.hits, mode.support.graded) else None
    )


def ranked_runs(held: Store, scope: Scope, settings: Settings, *flags: str) -> Iterator[Assessment]:
    """Most suspect first, and read only as far as they are wanted."""
    recurring = held.recurring_causes()
    return (with_modes(held.analysis.assessment(key), recurring) for key, _ in held.census.ranked(scope, *flags))


def _some_runs(held: Store, scope: Scope, census: Census) -> Iterator[Assessment]:
    spread = (own[:: max(len(own) // _READ_OF_A_MODE, 1)] for own in census.members.values())
    members = [run for own in spread for run in own]
    calm = held.census.calm(scope, list({run.siblings for run in members if run.siblings}), _READ_OF_THE_CALM)
    return map(held.analysis.assessment, {*(run.key for run in members), *calm})


def _gaps(held: Store, scope: Scope) -> Counter[Gap]:
    gaps: Counter[Gap] = Counter()
    for key, runs in held.census.gaps(scope):
        gaps.update(dict.fromkeys(held.analysis.assessment(key).not_assessed, runs))
    return gaps
