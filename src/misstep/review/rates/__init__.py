"""How often each agent fails, and what changed between two."""
