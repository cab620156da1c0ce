"""Group runs by cause, and set beside the modes what they leave out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from misstep.core.finding import Assessment, Kind
from misstep.core.mode import DoubtfulItem, GapCount, Mode, Survey
from misstep.core.taxonomy import IMPACT_WEIGHTS
from misstep.discover.comparison import Population
from misstep.discover.describe import Member, describe
from misstep.discover.distinctions import distinguished


def survey(assessments: Iterable[Assessment], recurring: Collection[str], kinds: Mapping[str, Kind]) -> Survey:
    """`recurring` holds the causes that count as modes. The order of the runs changes nothing."""
    traces = sorted((with_modes(each, recurring) for each in assessments), key=lambda a: (-a.risk, a.digest, a.id))
    population = Population(traces)
    failures = _grouped(traces, population, kinds, test_faults=False)
    gaps = Counter(gap for trace in traces for gap in trace.not_assessed)
    return Survey(
        modes=distinguished([mode for mode in failures if mode.slug in recurring], traces, kinds),
        one_offs=[mode for mode in failures if mode.slug not in recurring],
        test_faults=_grouped(traces, population, kinds, test_faults=True),
        unexplained=[t.id for t in traces if t.outcome == "fail" and all(each.is_guess for each in t.diagnoses)],
        grader_misses=[
            trace.id
            for trace in traces
            if trace.outcome == "pass" and trace.diagnosis and trace.diagnosis.verdict == "label_problem"
        ],
        gaps=[GapCount(gap, runs) for gap, runs in sorted(gaps.items(), key=lambda item: (-item[1], item[0].what))],
        traces=traces,
        doubtful_items=_doubtful_items(traces),
    )


def with_modes(assessment: Assessment, recurring: Collection[str]) -> Assessment:
    causes = (d.cause for d in assessment.causes if d.verdict != "harness_error" and d.cause in recurring)
    return replace(assessment, modes=list(dict.fromkeys(causes)))


def _grouped(
    traces: Sequence[Assessment], population: Population, kinds: Mapping[str, Kind], *, test_faults: bool
) -> list[Mode]:
    groups: dict[str, dict[str, Member]] = defaultdict(dict)
    for trace in traces:
        # A run counts once in a mode, by its worst episode.
        for diagnosis in sorted(trace.causes, key=lambda d: -IMPACT_WEIGHTS[d.impact]):
            if (diagnosis.verdict == "harness_error") == test_faults:
                groups[diagnosis.cause].setdefault(trace.id, Member(trace, diagnosis, trace.root_finding(diagnosis)))
    modes = (describe(slug, list(members.values()), population, kinds) for slug, members in groups.items())
    return sorted(modes, key=lambda mode: (-_harm(mode), mode.slug))


def _doubtful_items(traces: Sequence[Assessment]) -> list[DoubtfulItem]:
    groups = defaultdict(list)
    for trace in traces:
        if trace.doubt:
            groups[trace.siblings, trace.doubt].append(trace)
    items = (
        DoubtfulItem(runs[0].task or runs[0].id, doubt.verdict, doubt.why, [run.id for run in runs])
        for (_, doubt), runs in groups.items()
    )
    return sorted(items, key=lambda item: (item.verdict != "label_problem", -len(item.traces), item.task))


def _harm(mode: Mode) -> int:
    return sum(IMPACT_WEIGHTS[impact] * runs for impact, runs in mode.impacts.items())
