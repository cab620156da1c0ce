"""What a run was started with."""

import re
from functools import lru_cache

from misstep.core.masking.keys import names_a_secret
from misstep.core.trace import digest
from misstep.facts.calls.move import Scalar
from misstep.facts.calls.moves import is_short
from misstep.facts.values.extraction import leaves_by_path
from misstep.facts.view import Facts

# A prompt that is filled in with today's date or a customer's id is still the same prompt.
_FILLED_IN = re.compile(r"[\d@]")
_MOST_SETTINGS = 60


def setup_of(facts: Facts) -> dict[str, Scalar]:
    """What the run was started with: short metadata by its path, and a digest of the prompt and of each tool."""
    described = {"metadata": facts.trace.metadata, "sampler": facts.trace.sampler}
    short = [leaf for leaf in leaves_by_path(described) if is_short(leaf.value) and not names_a_secret(leaf.key)]
    setup = dict(short[:_MOST_SETTINGS])
    if facts.system_prompt.strip():
        setup["prompt"] = _prompt_digest(facts.system_prompt)
    called = {call.name for call in facts.calls}
    return setup | {f"tool.{name}": digest(schema)[:6] for name, schema in facts.schemas.items() if name in called}


@lru_cache(maxsize=64)
def _prompt_digest(prompt: str) -> str:
    return digest([word for word in prompt.split() if word.isalpha() or not _FILLED_IN.search(word)])[:6]
