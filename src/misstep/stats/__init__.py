"""Tests and fits over plain arrays."""

from misstep.stats.agreement import cohens_kappa
from misstep.stats.changes import Shares, have_risen
from misstep.stats.intervals import Design, Interval, difference, exact_interval
from misstep.stats.logistic import fit_logistic
from misstep.stats.strata import Flags, Floats, Indices, Strata
from misstep.stats.threads import one_thread

__all__ = [
    "Design",
    "Flags",
    "Floats",
    "Indices",
    "Interval",
    "Shares",
    "Strata",
    "cohens_kappa",
    "difference",
    "exact_interval",
    "fit_logistic",
    "have_risen",
    "one_thread",
]
