"""Users' own checks: CEL rules and Python functions, over one documented view of a run."""

from misstep.rules.evaluation import evaluate, is_a_skip, matches
from misstep.rules.language import compile_filter, compile_rule, tools_named
from misstep.rules.plugins import PythonCheck, check
from misstep.rules.running import OwnCheck, from_rule, own_checks, python_checks, run_own
from misstep.rules.tables import RuleStore

__all__ = [
    "OwnCheck",
    "PythonCheck",
    "RuleStore",
    "check",
    "compile_filter",
    "compile_rule",
    "evaluate",
    "from_rule",
    "is_a_skip",
    "matches",
    "own_checks",
    "python_checks",
    "run_own",
    "tools_named",
]
