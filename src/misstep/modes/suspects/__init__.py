"""Rank the steps of a run that is known to have failed, by how likely each is to be the root."""
