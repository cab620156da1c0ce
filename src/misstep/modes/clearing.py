"""What a person's rejection of a mode, or clearing of a run, says of other runs."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from misstep.core.finding import Assessment, Diagnosis, Reason
from misstep.modes.curation import Curation
from misstep.modes.diagnosis import impact_of, worst_diagnosis

_PARTICULAR = re.compile(r"(?<!\S)[^\s\d@]*+[\d@]\S*")
_OF_THE_FINDINGS = ("checks", "world", "read_rule")
_DISMISSED = "dismissed"
_SHARED_WORDS = 0.8


class Cleared(NamedTuple):
    trace: str
    at: str
    """When a person passed it."""


class Likeness(NamedTuple):
    cause: str
    tool: str | None
    words: frozenset[str]
    """Of the quote and the explanation, without ids and figures."""

    def is_like(self, other: "Likeness") -> bool:
        """A word or two may differ, such as the name of the thing that an error speaks of."""
        is_worded_alike = len(self.words & other.words) >= _SHARED_WORDS * len(self.words | other.words)
        return (self.cause, self.tool) == (other.cause, other.tool) and is_worded_alike


def likeness_of(run: Assessment, diagnosis: Diagnosis) -> Likeness:
    root = run.root_finding(diagnosis)
    words = _PARTICULAR.sub("*", f"{root.quote} {root.explanation}").split()
    return Likeness(diagnosis.cause, root.tool, frozenset(words))


def cleared_among(reviewed: Iterable[Assessment]) -> dict[Likeness, Cleared]:
    """By likeness. One such run that a person found to fail outweighs all that were passed."""
    cleared, upheld = dict[Likeness, Cleared](), set[Likeness]()
    for run in reviewed:
        for each in (each for each in run.diagnoses if each.names_a_cause and not each.by.startswith("person:")):
            if run.review and run.review.verdict == "pass" and not run.review.disputed:
                own = Cleared(run.id, max(label.at for label in run.review.labels))
                likeness = likeness_of(run, each)
                cleared[likeness] = min(cleared.get(likeness, own), own, key=lambda one: (one.at, one.trace))
            elif run.review and (run.review.disputed or run.review.verdict == "genuine"):
                upheld.add(likeness_of(run, each))
    return {likeness: run for likeness, run in cleared.items() if not any(map(likeness.is_like, upheld))}


def with_dismissals(
    run: Assessment, cleared: Mapping[Likeness, Cleared], curation: Curation, scanned_at: str
) -> Assessment:
    """For a run that nobody has labelled. The runs that were there when one was cleared are left to the reviewer."""

    def weighed(each: Diagnosis) -> Diagnosis:
        is_settled = each.dismissed or each.impact == "catastrophic" or curation.status(each.cause) == "confirmed"
        own = likeness_of(run, each) if cleared and each.names_a_cause and not is_settled else None
        alike = (cleared[other] for other in cleared if own and own.is_like(other))
        like = min(alike, key=lambda one: (one.at, one.trace), default=None)
        return replace(each, dismissed="alike", like=like.trace) if like and like.at <= scanned_at else each

    diagnoses = list(map(weighed, run.diagnoses))
    if diagnoses != run.diagnoses:
        root = worst_diagnosis([each for each in diagnoses if not each.dismissed])
        run = replace(run, diagnoses=diagnoses, diagnosis=root, impact=impact_of(root, run.outcome))
    causes = [each for each in diagnoses if each.names_a_cause]
    return _less_suspect(run, causes[0]) if causes and all(each.dismissed for each in causes) else run


def why_dismissed(diagnosis: Diagnosis) -> str:
    if diagnosis.dismissed == "alike":
        return f"A person passed {diagnosis.like}, which has the same finding, so this one is not raised."
    if diagnosis.dismissed == "rejected":
        return "A person rejected this mode, so its runs are not raised."
    return "A person's verdict on this run rules it out."


def _less_suspect(run: Assessment, dismissed: Diagnosis) -> Assessment:
    weight = sum(reason.weight for reason in run.risk_reasons if reason.signal in _OF_THE_FINDINGS)
    if not weight or not 0 < run.risk < 1:
        return run
    odds = run.risk / (1 - run.risk) / math.exp(weight)
    reasons = [Reason(_DISMISSED, why_dismissed(dismissed), -round(weight, 2)), *run.risk_reasons]
    return replace(run, risk=round(odds / (1 + odds), 4), risk_found=run.risk, risk_reasons=reasons)


def with_the_risk_as_found(run: Assessment) -> Assessment:
    if run.risk_found is None:
        return run
    reasons = [reason for reason in run.risk_reasons if reason.signal != _DISMISSED]
    return replace(run, risk=run.risk_found, risk_found=None, risk_reasons=reasons)
