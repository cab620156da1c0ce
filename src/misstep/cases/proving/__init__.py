"""A cause tested by intervention."""
