"""A trace to findings, with no model. Each check is a pure function of the trace's facts."""

from misstep.checks.assessment import OwnCheck, assess, examine, run_own, validate_settings
from misstep.checks.registry import kinds

__all__ = ["OwnCheck", "assess", "examine", "kinds", "run_own", "validate_settings"]
