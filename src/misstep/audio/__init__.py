"""A recording to who spoke when. All of it but `naming` needs the `audio` extra."""
