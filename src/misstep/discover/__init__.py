"""Many examined traces to risks, root steps and modes."""

from misstep.discover.catalogue import Catalogue
from misstep.discover.survey import survey, with_modes

__all__ = ["Catalogue", "survey", "with_modes"]
