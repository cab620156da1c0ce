"""The run failed and said so."""
