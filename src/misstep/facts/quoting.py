"""Make a quote fit to be shown apart from its run."""

from typing import TypeVar

from msgspec.structs import replace

from misstep.core.finding import Evidence, Finding
from misstep.core.quotes import is_escaped
from misstep.facts.view import Facts

Quoting = TypeVar("Quoting", Finding, Evidence)


def fit_to_show(found: Quoting, facts: Facts) -> Quoting:
    """Apart from its run, nothing could tell that a bare value in it is a secret, or that it quotes JSON."""
    if facts.messages and is_escaped(found.quote, facts.messages[found.step].texts()):
        found = replace(found, escaped=True)
    return facts.secrets.hide(found) if facts.secrets else found
