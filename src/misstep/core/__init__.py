"""What most packages use: traces, findings, the taxonomy, settings, masking and errors."""
