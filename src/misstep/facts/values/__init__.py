"""Identifiers and amounts, and where each came from."""
