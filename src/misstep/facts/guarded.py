"""A pattern that is tried only on text that has one of its words."""

import re
from functools import cached_property


class Guarded:
    """Looking for a word is many times quicker than a search that may start anywhere.

    Every match must hold one of the words that it `needs`. A test proves that from the pattern.
    """

    def __init__(self, pattern: str, *, needs: str) -> None:
        """`needs` has the words with `|` between them, in lower case if the pattern opens with `(?i)`."""
        self.pattern = pattern
        self.needs = tuple(needs.split("|"))
        self._ignores_case = pattern.startswith("(?i)")

    @cached_property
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
