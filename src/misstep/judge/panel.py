"""Several judges as one, and how well they agree with people and with each other."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from misstep.judge.agreement import Concord, PanelReport, Threshold
from misstep.modes import Judgement
from misstep.stats import cohens_kappa

PEOPLE = "people"


def decided(votes: Sequence[Judgement], agree: int) -> Judgement:
    """It abstains unless one answer has at least `agree` votes, and more than any other."""
    if len(votes) == 1:
        return votes[0]
    names = "+".join(vote.by.removeprefix("judge:") for vote in votes)
    panel = Judgement(
        id=votes[0].id,
        status="abstained",
        by=f"judge:{names}",
        explanation="",
        question=votes[0].question,
        votes=[*votes],
    )
    if all(vote.status == "not_assessed" for vote in votes):
        return replace(panel, status="not_assessed", explanation=votes[0].explanation)
    if (winner := plurality([_choice(vote) for vote in votes], agree)) is None:
        tally = Counter(_choice(vote) or ("unsure" if vote.status == "judged" else "not assessed") for vote in votes)
        split = ", ".join(f"{count} {choice}" for choice, count in tally.most_common())
        return replace(panel, explanation=f"{agree} must agree and outnumber the rest, and the votes were {split}.")
    majority = [vote for vote in votes if _choice(vote) == winner]
    steps = Counter(vote.diagnosis.step for vote in majority if vote.diagnosis)
    patterns = Counter(vote.diagnosis.cause for vote in majority if vote.diagnosis)

    def backing(vote: Judgement) -> tuple[int, int, int]:
        root = vote.diagnosis
        return (steps[root.step], patterns[root.cause], -root.step) if root else (0, 0, 0)

    best = replace(max(majority, key=backing), by=panel.by, votes=panel.votes)
    if best.diagnosis and best.finding:
        share = round(steps[best.diagnosis.step] / len(votes), 4)
        best.diagnosis = replace(best.diagnosis, by=panel.by, confidence=share)
        best.finding = replace(best.finding, by=panel.by)
    return best


def plurality(choices: Sequence[str | None], least: int = 1) -> str | None:
    ranked = Counter(choice for choice in choices if choice).most_common(2)
    is_tied = len(ranked) == 2 and ranked[0][1] == ranked[1][1]
    return ranked[0][0] if ranked and ranked[0][1] >= least and not is_tied else None


def panel_report(judgements: Sequence[Judgement], people: Mapping[str, str]) -> PanelReport:
    """`people` has the verdict that reviewers gave each trace. A run that either side left undecided is left out."""
    said: dict[str, dict[str, str]] = defaultdict(dict)
    asked: dict[str, set[str]] = defaultdict(set)
    for each in judgements:
        asked[each.by].add(each.id)
        said[each.by].update({each.id: choice} if (choice := _choice(each)) else {})
    judges = sorted(said)
    concords = [_concord(judge, said[judge], PEOPLE, people) for judge in judges]
    concords += (_concord(one, said[one], other, said[other]) for one, other in combinations(judges, 2))
    # A run that only some judges were asked about could never reach the higher thresholds.
    shared = set.intersection(*asked.values()) if asked else set()
    ballots = {trace: [said[judge].get(trace) for judge in judges] for trace in shared}
    thresholds = [_threshold(agree, ballots, people) for agree in range(1, len(judges) + 1) if ballots]
    return PanelReport([each for each in concords if each.runs], thresholds)


def _choice(vote: Judgement) -> str | None:
    return None if vote.status != "judged" or vote.verdict == "unsure" else vote.answer or vote.verdict


def _concord(judge: str, own: Mapping[str, str], other: str, theirs: Mapping[str, str]) -> Concord:
    return concord_of(judge, other, [(choice, theirs[trace]) for trace, choice in own.items() if trace in theirs])


def concord_of(judge: str, other: str, pairs: Sequence[tuple[str, str]]) -> Concord:
    kappa = cohens_kappa(pairs)
    return Concord(judge, other, len(pairs), sum(a == b for a, b in pairs), None if kappa is None else round(kappa, 4))


def _threshold(agree: int, ballots: Mapping[str, Sequence[str | None]], people: Mapping[str, str]) -> Threshold:
    verdicts = {trace: winner for trace, choices in ballots.items() if (winner := plurality(choices, agree))}
    right = [verdict == people[trace] for trace, verdict in verdicts.items() if trace in people]
    return Threshold(
        agree=agree,
        runs=len(ballots),
        decided=len(verdicts),
        coverage=round(len(verdicts) / len(ballots), 4),
        labelled=len(right),
        correct=sum(right),
        precision=round(sum(right) / len(right), 4) if right else None,
    )
