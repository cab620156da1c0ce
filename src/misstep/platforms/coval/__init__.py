"""Coval: conversations to pull, and review projects to prepare. Nothing here starts a simulation."""
