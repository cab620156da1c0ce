"""Runs as they come in, from the OTLP receiver or from a watched folder."""
