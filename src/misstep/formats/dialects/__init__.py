"""Messages in any framework's dialect, to native ones. Every reader goes through here."""
