"""The run failed and looked as if it had not."""
