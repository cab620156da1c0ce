"""A trace to the one view that everything else reads; findings to a diagnosis."""

from misstep.facts.call import Call
from misstep.facts.view import Facts

__all__ = ["Call", "Facts"]
