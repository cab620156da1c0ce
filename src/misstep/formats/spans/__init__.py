"""Span trees to conversations. A platform's reader only has to say what its spans mean."""
