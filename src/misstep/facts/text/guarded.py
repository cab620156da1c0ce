"""Quick tests that spare most texts a search."""

import re

from misstep.facts.lazy import lazy

_BETWEEN_WORDS = bytes(byte if chr(byte).isascii() and chr(byte).isalnum() else ord(" ") for byte in range(256))


def ascii_words(text: str) -> set[bytes]:
    """Its runs of ASCII letters and digits. A quick way to learn that a text has none of a long list of words."""
    return set(text.encode("ascii", "replace").translate(_BETWEEN_WORDS).split())


class Guarded:
    """A pattern that is compiled and tried only for a text that has one of the words that it `needs`.

    Every match must hold one of them. A test proves that from the pattern.
    """

    def __init__(self, pattern: str, *, needs: str) -> None:
        """`needs` has the words with `|` between them, in lower case if the pattern opens with `(?i)`."""
        self.pattern = pattern
        self.needs = tuple(needs.split("|"))
        self._ignores_case = pattern.startswith("(?i)")

    @lazy
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def may_match(self, text: str) -> bool:
        text = text.lower() if self._ignores_case else text
        for word in self.needs:  # noqa: SIM110, as `any` takes twice as long
            if word in text:
                return True
        return False

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text) if self.may_match(text) else None
