"""How likely each run is to have failed, and why."""

from misstep.discover.risk.model import Risk, RiskModel
from misstep.discover.risk.signals import Observed

__all__ = ["Observed", "Risk", "RiskModel"]
