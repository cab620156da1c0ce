"""Braintrust: logs and experiments to pull, and datasets and spans to write to."""
