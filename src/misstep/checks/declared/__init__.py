"""The run broke a requirement in the settings."""
