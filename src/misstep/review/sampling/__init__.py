"""Batches of runs for people to review."""
