"""Group runs by cause, and set beside the modes what they leave out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from misstep.core.curation import Curation
from misstep.core.finding import Assessment, Kind
from misstep.core.mode import DoubtfulItem, GapCount, Mode, Survey, rank_of
from misstep.discover.comparison import Population
from misstep.discover.describe import Member, describe
from misstep.discover.distinctions import distinguished
from misstep.facts.membership import places_of, tally_of


def survey(
    assessments: Iterable[Assessment], recurring: Collection[str], kinds: Mapping[str, Kind], curation: Curation
) -> Survey:
    """`recurring` holds the causes that count as modes. The order of the runs changes nothing."""
    traces = sorted((with_modes(each, recurring) for each in assessments), key=lambda a: (-a.risk, a.digest, a.id))
    population = Population(traces)
    failures, test_faults, rejected = list[Mode](), list[Mode](), list[Mode]()
    for members in members_by_mode(traces).values():
        mode = describe(members, Counter(tally_of(m.trace, m.diagnosis) for m in members), population, kinds, curation)
        is_of_the_test = all(member.diagnosis.verdict == "harness_error" for member in members)
        (rejected if mode.status == "rejected" else test_faults if is_of_the_test else failures).append(mode)
    failures.sort(key=rank_of)
    gaps = Counter(gap for trace in traces for gap in trace.not_assessed)
    return Survey(
        modes=distinguished([mode for mode in failures if mode.slug in recurring], traces, kinds),
        one_offs=[mode for mode in failures if mode.slug not in recurring],
        test_faults=sorted(test_faults, key=rank_of),
        rejected=sorted(rejected, key=rank_of),
        unexplained=[trace.id for trace in traces if _is_unexplained(trace)],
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


def members_by_mode(traces: Iterable[Assessment]) -> dict[str, list[Member]]:
    groups = defaultdict(list)
    for trace in traces:
        for slug, diagnosis in places_of(trace).items():
            groups[slug].append(Member(trace, diagnosis, trace.root_finding(diagnosis)))
    return dict(groups)


def _is_unexplained(trace: Assessment) -> bool:
    is_cleared = trace.review is not None and trace.review.verdict not in ("genuine", "unsure")
    return trace.outcome == "fail" and not is_cleared and all(d.is_guess or d.dismissed for d in trace.diagnoses)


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
