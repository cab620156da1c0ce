"""Tests and fits over plain arrays."""

from misstep.stats.agreement import cohens_kappa
from misstep.stats.logistic import fit_logistic
from misstep.stats.strata import Strata

__all__ = ["Strata", "cohens_kappa", "fit_logistic"]
