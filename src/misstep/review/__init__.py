"""Samples for people to review, and the rates and profiles that follow from their labels."""

from misstep.review.agreement_views import print_agreement
from misstep.review.comparing import agreement_in, compare_judges
from misstep.review.label_table import label_from
from misstep.review.labelling import add_labels, import_labels, joins_its_mode
from misstep.review.pulls import Population, PullStore
from misstep.review.queue import Queue, Round, queue_for
from misstep.review.rates.gates import breaches, read_gates
from misstep.review.rates.grouping import BUILT_IN
from misstep.review.rates.profiling import profile, profiles_in
from misstep.review.rates.records import Profile
from misstep.review.rates.views import print_profiles
from misstep.review.sampling.drawing import draw_in, sample
from misstep.review.sampling.picking import Mix
from misstep.review.sampling.records import Coverage, Draw, Pick, Sample
from misstep.review.sampling.rows import links_of
from misstep.review.sampling.tables import SampleStore
from misstep.review.sampling.views import print_sample
from misstep.review.wording import (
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

__all__ = [
    "BUILT_IN",
    "CHANGES",
    "PRECISION_CAVEAT",
    "Coverage",
    "Draw",
    "Mix",
    "Pick",
    "Population",
    "Profile",
    "PullStore",
    "Queue",
    "Round",
    "Sample",
    "SampleStore",
    "add_labels",
    "agreement_in",
    "basis_of",
    "breaches",
    "compare_judges",
    "draw_in",
    "import_labels",
    "joins_its_mode",
    "label_from",
    "links_of",
    "name_of",
    "percent",
    "print_agreement",
    "print_profiles",
    "print_sample",
    "profile",
    "profiles_in",
    "queue_for",
    "read_gates",
    "sample",
    "scale_for",
    "shift",
    "tier_review",
    "with_interval",
]
