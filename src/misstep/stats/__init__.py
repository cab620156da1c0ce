"""Tests and fits over plain arrays."""

from misstep.stats.logistic import fit_logistic
from misstep.stats.strata import Strata

__all__ = ["Strata", "fit_logistic"]
