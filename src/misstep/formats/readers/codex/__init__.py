"""Codex CLI rollouts, and the events of `codex exec --json`."""
