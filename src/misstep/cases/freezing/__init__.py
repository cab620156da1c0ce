"""A mode's runs to cases."""
