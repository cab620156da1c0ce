"""Words for rates and for people's decisions, which the terminal, the report and the app share."""

from collections.abc import Mapping, Sequence
from math import ceil

from misstep.core.mode import Decision, Fixed, Trend
from misstep.core.profile import Change, Profile, Rate
from misstep.report.wording import count

BASES = {"outcomes": "the grader's outcomes", "sample": "a labelled random sample", "census": "labels on every run"}
CHANGES = {"new": "new", "gone": "gone", "more": "more", "fewer": "fewer", "unclear": "no clear change"}

_SCALES = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)
_BARS = "·▁▂▃▄▅▆▇█"
_DONE = {
    "create": "created",
    "confirm": "confirmed",
    "reject": "rejected",
    "reopen": "reopened",
    "fixed": "marked as fixed",
}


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


def decided(decision: Decision, titles: Mapping[str, str] | None = None) -> str:
    """Without `titles`, modes go by their slugs, which is what commands take."""

    def named(slug: str | None) -> str | None:
        return f"“{titles[slug]}”" if slug and titles and slug in titles else slug

    changes = " and ".join(f"{name} {value}" for name in ("severity", "side") if (value := getattr(decision, name)))
    what = _DONE | {
        "rename": f"renamed to “{decision.title}”",
        "set": f"given {changes}",
        "merge": f"merged into {named(decision.into)}",
        "split": f"split into {named(decision.into)}, where {decision.where}",
    }
    mode = decision.mode if decision.action == "rename" else named(decision.mode)
    return f"{mode} {what[decision.action]}" + f", by {decision.reviewer}" * bool(decision.reviewer)


def since_fixed(fixed: Fixed) -> str:
    if not fixed.of:
        return f"{moment(fixed.at)} UTC. No run has begun since."
    seen = f"It is back, in {fixed.runs:,} of" if fixed.runs else "It is in none of"
    return f"{moment(fixed.at)} UTC. {seen} the {count(fixed.of, 'run')} since."


def sparkline(trend: Trend, width: int) -> str:
    """The mode's share of the latest periods' runs, with a dot for none."""
    shares = [point.runs / point.of for point in trend.points[-width:]]
    return "".join(_BARS[ceil(share / max(shares) * (len(_BARS) - 1))] if share else _BARS[0] for share in shares)


def moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]}"


def _who_says(profile: Profile) -> str:
    if profile.tier_review_status == "suspected":
        return "suspected"
    return "confirmed" if len(profile.catastrophic) == 1 else "at least one confirmed"
