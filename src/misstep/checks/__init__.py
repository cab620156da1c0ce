"""A trace to findings, with no model. Each check is a pure function of the trace's facts."""

from misstep.checks.assessment import OwnCheck, assess, examine, run_own, validate_settings
from misstep.checks.registry import kinds, run_check

__all__ = ["OwnCheck", "assess", "examine", "kinds", "run_check", "run_own", "validate_settings"]
