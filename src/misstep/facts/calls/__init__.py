"""Tool calls, their results and their effects."""
