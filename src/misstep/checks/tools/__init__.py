"""The agent misused its tools."""
