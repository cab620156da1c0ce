"""A trace to the one view that everything else reads."""

from misstep.facts.calls.call import Call
from misstep.facts.view import Facts

__all__ = ["Call", "Facts"]
