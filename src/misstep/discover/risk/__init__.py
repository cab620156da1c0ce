"""How likely each run is to have failed, and why."""

from misstep.discover.risk.model import Risk, RiskModel

__all__ = ["Risk", "RiskModel"]
