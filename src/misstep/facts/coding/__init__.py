"""Shell commands, edits and test runs."""
