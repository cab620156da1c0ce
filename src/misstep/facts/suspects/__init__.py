"""Rank the steps of a run that is known to have failed, by how likely each is to be the root."""

from misstep.facts.suspects.ranking import rank_steps

__all__ = ["rank_steps"]
