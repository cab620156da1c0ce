"""A run counts in the mode of its earliest failure. A person's decision can make a later one count too."""

from collections.abc import Callable

from msgspec.structs import replace

from misstep.core.finding import Assessment, Diagnosis
from misstep.modes.curation import Curation


def with_later_failures(run: Assessment, curation: Curation, made_at: Callable[[], str]) -> Assessment:
    """The next one where the earliest was rejected, and any that was thought to be fixed when the run was made."""
    raised: list[Diagnosis] = []
    for root in (each for each in run.diagnoses if each.later_failures):
        is_open = curation.status(curation.destination(root.cause)) == "rejected"
        for later in root.later_failures:
            slug = curation.destination(later.cause)
            is_back = slug in curation.first_fixed and made_at() >= curation.first_fixed[slug]
            if curation.status(slug) != "rejected" and (is_open or is_back):
                raised.append(later)
                is_open = False
    return replace(run, diagnoses=[*run.diagnoses, *raised]) if raised else run
