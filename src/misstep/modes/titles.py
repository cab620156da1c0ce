"""What a page calls a mode."""

from collections import Counter
from collections.abc import Iterable

from misstep.core.finding import Assessment
from misstep.core.scope import Scope
from misstep.modes.catalogue import Catalogue
from misstep.modes.describe import ModeReader
from misstep.modes.heading import heading_of
from misstep.modes.membership import tally_of
from misstep.modes.tables.runs import Store


def titles_of(held: Store, slugs: Iterable[str | None], run: Assessment | None = None) -> dict[str, str]:
    """A merged mode has the title of the one that it went into.

    `run` supplies the words for a cause of its own that people have overruled, and that no other run shows.
    """
    kinds, curation = Catalogue(held.rules.kinds()), held.people.curation()

    def title(slug: str) -> str:
        if slug in curation.titles:
            return curation.titles[slug]
        own = Counter(tally_of(run, each) for each in run.diagnoses if each.cause == slug) if run else None
        if tallies := ModeReader(held, Scope(), slug).tallies.get(slug) or own:
            return heading_of(slug, tallies, kinds, curation).title
        return curation.last_seen[slug].title if slug in curation.last_seen else slug

    return {slug: title(curation.destination(slug)) for slug in set(slugs) if slug}
