"""What a run's findings alone say of its risk."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from misstep.baseline.features import Found
from misstep.core.finding import Finding, Kind

_BASE_RISK = 0.05
_WEIGHT_ONCE_RECOVERED = 0.15


def risk_of_findings(findings: Sequence[Finding | Found], kinds: Mapping[str, Kind]) -> float:
    """The chance that at least one kind of finding is a real failure, taking the kinds as independent."""
    strongest: dict[str, float] = defaultdict(float)
    for finding in findings:
        kind = kinds[finding.kind]
        discounted = finding.recovered or finding.standing != kind.standing
        strongest[kind.name] = max(strongest[kind.name], kind.weight * (_WEIGHT_ONCE_RECOVERED if discounted else 1))
    return round(1 - (1 - _BASE_RISK) * math.prod(1 - weight for weight in strongest.values()), 4)
