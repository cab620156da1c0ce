"""Users' own checks: CEL rules and Python functions, over one documented view of a run."""

from misstep.rules.evaluation import Evaluation, evaluate, is_a_skip, matches
from misstep.rules.language import Program, compile_filter, compile_rule, tools_named
from misstep.rules.plugins import PythonCheck, installed_checks

__all__ = [
    "Evaluation",
    "Program",
    "PythonCheck",
    "compile_filter",
    "compile_rule",
    "evaluate",
    "installed_checks",
    "is_a_skip",
    "matches",
    "tools_named",
]
