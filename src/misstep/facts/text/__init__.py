"""Words and patterns: small tools for searching text quickly."""
