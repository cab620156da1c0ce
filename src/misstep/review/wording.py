"""Words for rates and for people's decisions, which the terminal, the report and the app share."""

from collections.abc import Iterable, Iterator, Sequence, Set

from misstep.core.quotes import readable as readable
from misstep.core.text import count
from misstep.review.pulls import PARTIAL, Population
from misstep.review.rates.records import Change, Profile, Rate
from misstep.review.sampling.records import Coverage

BASES = {"outcomes": "the grader's outcomes", "sample": "a labelled random sample", "census": "labels on every run"}
CHANGES = {"new": "new", "gone": "gone", "more": "more", "fewer": "fewer", "unclear": "no clear change"}

_SCALES = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


PRECISION_CAVEAT = "Precision is against people's labels, on whichever runs they labelled."
COVAL_REVIEW = "That prepares a review project in Coval, where reviewers hear the calls. `misstep serve` is local."
_DIMENSIONS = {
    "conversation": "distinct conversations",
    "intent": "intents",
    "tool_path": "tool paths",
    "language": "languages",
    "hand_off": "endings (kept or handed off)",
}


def covered(coverage: Sequence[Coverage]) -> str:
    parts = (
        f"{each.covered:,} of {each.of:,} {_DIMENSIONS.get(each.dimension, f'values of {each.dimension}')}"
        for each in coverage
        if each.of > 1
    )
    return f"It covers {listed}." if (listed := ", ".join(parts)) else "The runs are all alike."


def partial_pulls(pulls: Iterable[tuple[Population, Set[int]]], keys: Set[int]) -> Iterator[str]:
    """What a rate from these runs does not speak for."""
    for pull, brought in pulls:
        if runs := len(brought & keys):
            source = f"{runs:,} came from a pull of {pull} that {pull.shortfall}"
            yield f"{PARTIAL}: {source}. A rate says nothing of those that it left out."


def percent(share: float) -> str:
    """A share that is not nothing, or not everything, never reads as if it were.

    >>> [percent(each) for each in (0, 0.0002, 0.082, 0.5, 0.9999)]
    ['0%', '<0.1%', '8.2%', '50%', '>99%']
    """
    if 0 < share < 0.0005 or 0.995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}".replace(".0%", "%") if share < 0.1 else f"{share:.0%}"


def with_interval(rate: Rate) -> str:
    return f"{percent(rate.estimate)} ({percent(rate.low)} to {percent(rate.high)})"


def shift(change: Change) -> str:
    difference, low, high = (f"{100 * each:+.1f}" for each in (change.difference, change.low, change.high))
    return f"{difference} points ({low} to {high})"


def name_of(profile: Profile) -> str:
    return profile.group or f"(no {profile.by})"


def basis_of(profile: Profile) -> str:
    if not profile.failure_rate:
        return ""
    left_out = f" Left out as bad items or faults of the test: {profile.excluded:,}." * bool(profile.excluded)
    return f"{profile.failures:,} of {profile.effective_n:,}, by {BASES[profile.failure_rate.basis]}.{left_out}"


def tier_review(profile: Profile) -> str:
    return f"{count(len(profile.catastrophic), 'catastrophic failure')}, {_who_says(profile)}"


def scale_for(profiles: Sequence[Profile]) -> float:
    """The round share at which a chart of these ends."""
    highest = max((each.failure_rate.high for each in profiles if each.failure_rate), default=1)
    return next(scale for scale in _SCALES if scale >= highest)


def _who_says(profile: Profile) -> str:
    if profile.tier_review_status == "suspected":
        return "suspected"
    return "confirmed" if len(profile.catastrophic) == 1 else "at least one confirmed"
