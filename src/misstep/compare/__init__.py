"""A run beside other runs of its task, or beside what its source expected."""

from misstep.compare.agreement import Likeness, disagreement
from misstep.compare.alignment import side_by_side
from misstep.compare.departures import departures
from misstep.compare.items import doubts
from misstep.compare.kinds import KINDS
from misstep.compare.latitude import Latitude

__all__ = ["KINDS", "Latitude", "Likeness", "departures", "disagreement", "doubts", "side_by_side"]
