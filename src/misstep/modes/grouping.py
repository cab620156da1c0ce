"""Group runs by cause, and set beside the modes what they leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from misstep.core.finding import Assessment, Gap, Kind
from misstep.modes.counted import Census
from misstep.modes.curation import Curation
from misstep.modes.describe import Member, describe
from misstep.modes.distinctions import distinguished
from misstep.modes.membership import is_grader_miss, is_unexplained, places_of, tally_of
from misstep.modes.mode import DoubtfulItem, GapCount, Mode, Recurring, RunCounts, Survey, rank_of
from misstep.modes.population import Population


def survey_of(
    assessments: Iterable[Assessment],
    recurring: Recurring,
    kinds: Mapping[str, Kind],
    curation: Curation,
    census: Census | None = None,
) -> Survey:
    """`recurring` holds the causes that count as modes. The order of the runs changes nothing.

    With a `census`, the runs are only some of those that it counts, and the modes take their numbers from it.
    """
    traces = sorted((with_modes(each, recurring) for each in assessments), key=lambda a: (-a.risk, a.digest, a.id))
    population = Population(traces, census and census.repeats)
    failures, test_faults, rejected = list[Mode](), list[Mode](), list[Mode]()
    modes = set()
    for slug, members in members_by_mode(traces).items():
        # One agent's one-off does not join another agent's mode.
        if counted := [member for member in members if recurring.holds(slug, member.trace.agent_id)]:
            members = counted
            modes.add(slug)
        tallies = (census and census.tallies.get(slug)) or Counter(tally_of(m.trace, m.diagnosis) for m in members)
        mode = describe(members, tallies, population, kinds, curation)
        is_of_the_test = all(tally.test_fault for tally in tallies)
        (rejected if mode.status == "rejected" else test_faults if is_of_the_test else failures).append(mode)
    failures.sort(key=rank_of)
    outcomes = Counter(trace.outcome for trace in traces)
    tasks = census and {slug: {run.siblings or run.id for run in own} for slug, own in census.members.items()}
    found = Survey(
        modes=distinguished([mode for mode in failures if mode.slug in modes], traces, kinds, tasks),
        one_offs=[mode for mode in failures if mode.slug not in modes],
        test_faults=sorted(test_faults, key=rank_of),
        rejected=sorted(rejected, key=rank_of),
        unexplained=[trace.id for trace in traces if is_unexplained(trace)],
        grader_misses=[trace.id for trace in traces if is_grader_miss(trace)],
        gaps=gap_counts(Counter(gap for trace in traces for gap in trace.not_assessed)),
        counts=RunCounts(len(traces), sum(t.synthetic for t in traces), len(traces) - outcomes[None], outcomes["fail"]),
        traces=traces,
        doubtful_items=doubtful_items(traces),
    )
    if census:
        for mode in found.every_mode:
            _recount(mode, census, population)
    return found


def _recount(mode: Mode, census: Census, population: Population) -> None:
    members = census.members.get(mode.slug, [])
    mode.of, mode.traces = census.runs, [run.id for run in members]
    mode.graded = {outcome: sum(run.outcome == outcome for run in members) for outcome in ("pass", "fail")}
    mode.reviewed = sum(run.verdict == "genuine" for run in members)
    mode.reproducibility = (mode.proof and mode.proof.reproducibility) or population.reproducibility(members)


def gap_counts(gaps: Counter[Gap]) -> list[GapCount]:
    return [GapCount(gap, runs) for gap, runs in sorted(gaps.items(), key=lambda item: (-item[1], item[0].what))]


def with_modes(assessment: Assessment, recurring: Recurring) -> Assessment:
    causes = (
        d.cause
        for d in assessment.causes
        if d.verdict != "harness_error" and recurring.holds(d.cause, assessment.agent_id)
    )
    return replace(assessment, modes=list(dict.fromkeys(causes)))


def members_by_mode(traces: Iterable[Assessment]) -> dict[str, list[Member]]:
    groups = defaultdict(list)
    for trace in traces:
        for slug, diagnosis in places_of(trace).items():
            groups[slug].append(Member(trace, diagnosis, trace.root_finding(diagnosis)))
    return dict(groups)


def doubtful_items(traces: Iterable[Assessment]) -> list[DoubtfulItem]:
    items: dict[object, DoubtfulItem] = {}
    for run in traces:
        if doubt := run.doubt:
            item = items.setdefault(
                (run.siblings, doubt), DoubtfulItem(run.task or run.id, doubt.verdict, doubt.why, [])
            )
            item.traces.append(run.id)
    return sorted(items.values(), key=lambda item: (item.verdict != "label_problem", -len(item.traces), item.task))
