"""Pick one class of characters out of a text, several times faster than a regular expression does."""

import re

_ASCII = 128


class Alphabet:
    """ASCII is dealt with by a table, which leaves the pattern little or nothing to do.

    >>> letters = Alphabet(r"[^\\W\\d_]")
    >>> letters.runs("l«été 2024, a-b"), letters.only("l«été 2024, a-b")
    (['l', 'été', 'a', 'b'], 'létéab')
    """

    def __init__(self, character: str) -> None:
        """`character` is a pattern for one character, and matches no white space."""
        self._others = bytes(code for code in range(_ASCII) if not re.match(character, chr(code)))
        self._blanks = bytes.maketrans(self._others, b" " * len(self._others))
        self._other_beyond_ascii = re.compile(rf"[^\x00-\x7f](?<!{character})")

    def runs(self, text: str) -> list[str]:
        """Each unbroken run of these characters, in order."""
        return self.blanked(text).split()

    def blanked(self, text: str) -> str:
        """The text with a space for each other character."""
        kept = text.encode("utf-8", "surrogatepass").translate(self._blanks).decode("utf-8", "surrogatepass")
        return kept if kept.isascii() else self._other_beyond_ascii.sub(" ", kept)

    def only(self, text: str) -> str:
        """The text without any other character."""
        kept = text.encode("utf-8", "surrogatepass").translate(None, self._others).decode("utf-8", "surrogatepass")
        return kept if kept.isascii() else self._other_beyond_ascii.sub("", kept)
