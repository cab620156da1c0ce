"""Tables with a row per message or a row per conversation."""
