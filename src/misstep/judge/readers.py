"""From the names that a user gives to readers."""

import re
from collections.abc import Sequence

from misstep.core.errors import ModelError
from misstep.judge.work import is_agent
from misstep.llm import Model, ModelOptions, models_named

_CONTEXT_OF_AN_AGENT = 120_000


def readers_named(given: str | Sequence[str], options: ModelOptions) -> tuple[list[str], list[Model]]:
    """Every reader's name, and the models among them. Nothing is sent yet."""
    specs = [given] if isinstance(given, str) else list(given)
    if not specs:
        raise ModelError("name a model, such as openai:MODEL, or agent for your coding agent.")
    agents = [spec for spec in specs if is_agent(spec)]
    if odd := [spec for spec in agents if not re.fullmatch(r"agent(:[\w.-]{1,60})?", spec)]:
        raise ModelError(f"{odd[0]} should be agent or agent:NAME, with a name of letters, digits, - and _.")
    models = models_named([spec for spec in specs if not is_agent(spec)], options)
    names = [*(model.name for model in models), *agents]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ModelError(f"{twice[0]} is named twice. It would give the same answer twice, which is no panel.")
    return names, models


def agent_context(options: ModelOptions) -> int:
    return options.context or _CONTEXT_OF_AN_AGENT
