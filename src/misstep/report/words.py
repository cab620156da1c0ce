"""What the templates of the report and of the app may call, as `words`."""

# ruff: noqa: F401

from misstep.core.quotes import readable
from misstep.core.text import count
from misstep.modes import (
    DOUBTS,
    NOT_A_RATE,
    REPRODUCIBILITY,
    agreement,
    by_status,
    change_kind,
    cost_of,
    decided,
    grading,
    headline,
    impact,
    moment,
    proved,
    ruling,
    said_by,
    silent_runs,
    since_fixed,
    support,
    verdict,
    why_dismissed,
)
from misstep.review import (
    CHANGES,
    PRECISION_CAVEAT,
    basis_of,
    name_of,
    percent,
    scale_for,
    shift,
    tier_review,
    with_interval,
)
