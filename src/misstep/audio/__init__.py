"""A recording to who spoke when."""
