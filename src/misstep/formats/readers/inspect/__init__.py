"""Inspect AI logs: one `.json` document, or the members of a `.eval` archive."""
