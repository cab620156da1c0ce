"""Find the failure modes in an AI agent's traces."""
