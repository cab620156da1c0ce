"""The agent changed something that it should not have."""
