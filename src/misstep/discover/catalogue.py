"""Every kind of finding that a store's assessments may name."""

from collections.abc import Iterable

from msgspec.structs import replace

from misstep import checks, compare
from misstep.core.finding import JUDGED, LABELLED, LIKELY_ROOT, REVIEWED, Kind
from misstep.discover import norms

GUESS = Kind(
    name=LIKELY_ROOT,
    pattern="unexplained",
    weight=0,
    impact="silent",
    slug="unexplained",
    title="Failed for no known reason",
    definition="The grader failed the run and nothing shows why, so its steps were ranked.",
    fix="Read this step and the runners-up. If the same thing recurs, write a rule for it.",
    test="",
)
_JUDGED = replace(
    GUESS,
    name=JUDGED,
    title="A judge's root step",
    definition="A model read the run and put its failure at this step.",
    fix="Read the judge's explanation.",
)
_REVIEWED = replace(
    GUESS,
    name=REVIEWED,
    title="A reviewer's root step",
    definition="A person read the run and put its failure at this step.",
    fix="Read the reviewers' notes.",
)
_LABELLED = replace(
    _REVIEWED,
    name=LABELLED,
    definition="Reviewers put these runs here. No rule finds more of them yet: `misstep discover` can draft one.",
    test="Run the same tasks again, and look for what the reviewers noted.",
)


class Catalogue(dict[str, Kind]):
    def __init__(self, own: Iterable[Kind] = ()) -> None:
        super().__init__({kind.name: kind for kind in own} | checks.kinds() | compare.KINDS | norms.KINDS)
        self.update({kind.name: kind for kind in (GUESS, _JUDGED, _REVIEWED, _LABELLED)})

    def __missing__(self, name: str) -> Kind:
        """A store can outlive the check that made one of its findings."""
        return Kind(
            name=name,
            pattern="unexplained",
            weight=0,
            slug=name.replace("_", "-"),
            title=name.replace("_", " ").capitalize(),
            definition="Found by a check that this release does not have.",
            fix="Scan these runs again.",
            test="Scan these runs again.",
        )
