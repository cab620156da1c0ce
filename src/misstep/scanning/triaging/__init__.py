"""A category and a fix for each failed run."""
