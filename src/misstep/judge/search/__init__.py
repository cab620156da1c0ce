"""The open-ended search: read a few runs, group the notes into modes, and turn each mode into a rule."""
