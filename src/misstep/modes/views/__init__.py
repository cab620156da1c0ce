"""Modes and runs in a terminal, and the words that pages share with it."""
