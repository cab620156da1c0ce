"""Reviewers beside each other, and the checks, rules and judges beside the reviewers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from misstep.core.finding import Assessment
from misstep.core.label import Label
from misstep.judge import Disagreement, Precision
from misstep.modes import Judgement
from misstep.stats import exact_interval


def verdicts_by_pair(labels: Sequence[Label]) -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """For each two reviewers, what both said of the runs that both decided."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    for label in labels:
        if label.own_verdict != "unsure":
            said[label.reviewer][label.trace] = label.own_verdict
    for one, other in combinations(sorted(said), 2):
        if pairs := [(verdict, said[other][trace]) for trace, verdict in said[one].items() if trace in said[other]]:
            yield one, other, pairs


def disagreements(runs: Sequence[Assessment]) -> list[Disagreement]:
    """The tied ones first, since they count in no rate."""
    found = (
        Disagreement(run.id, run.review.verdict == "unsure", run.review.labels)
        for run in runs
        if run.review and run.review.disputed
    )
    return sorted(found, key=lambda each: (not each.tied, each.trace))


def precisions(runs: Sequence[Assessment], judgements: Sequence[Judgement]) -> list[Precision]:
    """On the runs that people found to pass or to fail. The least precise come first."""
    decided = {run.id: run.review for run in runs if run.review and run.review.verdict in ("pass", "genuine")}
    blamed: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for run in runs:
        for each in run.findings:
            if each.stands and each.standing == "failure" and not each.by.startswith(("person:", "judge:")):
                blamed[each.by][run.id].add(each.step)
    for said in judgements:
        if said.status == "judged" and said.diagnosis and said.verdict in ("genuine", "label_problem"):
            blamed[said.by][said.id].add(said.diagnosis.step)
    found = []
    for source, steps in blamed.items():
        if reviews := {name: decided[name] for name in steps if name in decided}:
            failed = {name: review for name, review in reviews.items() if review.verdict == "genuine"}
            named = {
                name: {each.step for each in review.labels if each.own_verdict == "genuine"} - {None}
                for name, review in failed.items()
            }
            interval = exact_interval(len(failed) / len(reviews), len(reviews))
            same = sum(not named[name].isdisjoint(steps[name]) for name in named)
            share, low, high = (round(end, 4) for end in interval[:3])
            with_a_step = sum(map(bool, named.values()))
            found.append(Precision(source, len(reviews), len(failed), share, low, high, with_a_step, same))
    return sorted(found, key=lambda each: (each.precision, -each.flagged, each.by))
