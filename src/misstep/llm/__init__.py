"""Models, reached through their makers' SDKs, a command or a Python function."""

from misstep.llm.dispatch import Dispatcher, OverBudget
from misstep.llm.failures import Failure, Overflow
from misstep.llm.model import Model, models_named
from misstep.llm.target import OutOfCalls, Target

__all__ = ["Dispatcher", "Failure", "Model", "OutOfCalls", "OverBudget", "Overflow", "Target", "models_named"]
