"""Episodes, and how a run ends."""
