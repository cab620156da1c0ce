"""Many assessed traces to modes."""

from misstep.discover.survey import survey, with_modes

__all__ = ["survey", "with_modes"]
