"""A run beside other runs of its task, or beside what its source expected."""

from misstep.compare.agreement import Consensus, Likeness
from misstep.compare.alignment import side_by_side
from misstep.compare.departures import departures
from misstep.compare.items import doubts
from misstep.compare.kinds import KINDS
from misstep.compare.latitude import Latitude
from misstep.compare.standard import Panel

__all__ = ["KINDS", "Consensus", "Latitude", "Likeness", "Panel", "departures", "doubts", "side_by_side"]
