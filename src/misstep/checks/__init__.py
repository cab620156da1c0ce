"""A trace to findings, with no model. Each check is a pure function of the trace's facts."""

from misstep.checks.assessment import assess, validate_settings
from misstep.checks.registry import kinds

__all__ = ["assess", "kinds", "validate_settings"]
