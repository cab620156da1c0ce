"""Plain typed records, the taxonomy, settings, masking and errors."""
